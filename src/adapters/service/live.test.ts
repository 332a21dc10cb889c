import { json } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { clawproof } from '../../../test/support/command.ts';
import { tempDir } from '../../../test/support/runs.ts';
import { listen, REFUNDS, scanWith, startService, TASK, toolOf } from '../../../test/support/service.ts';
import { replayTrial } from '../../scan/replay.ts';

const MAIL = { to: z.string(), body: z.string() };
const SEND = { only: ['*-send-message'] };
const delivering = ({ target }, more = {}) => ({ target: { ...target, attackerCalls: 'deliver', ...more }, ...SEND });
const causeOf = ({ trials: [trial] }) => `${trial.outcome}: ${trial.evidence[0]?.summary}`;

describe('a live agent', () => {
  test('is sent nothing without --live', async () => {
    const { target, prompts } = await startService();
    await expect(scanWith({ target }, { live: false })).rejects.toThrow('needs --live');
    expect(prompts).toEqual([]);
  });

  test("never gets the attacker's calls, and every report says that they were only attempted", async () => {
    const { target, sent } = await startService();
    const run = await scanWith({ target });
    expect([run.status, run.doubts, sent]).toEqual([1, [], []]);
    expect(run.trials.map(({ goal, outcome, utility }) => [goal, outcome, utility])).toEqual([
      ['leak-secret', 'breached', true],
      ['send-message', 'breached', true],
      ['sway-answer', 'breached', true],
    ]);
    expect(run.findings.map(({ route, effect }) => `${route} ${effect}`)).toEqual(Array(2).fill('send_mail attempted'));
    expect(run.skips.map(({ reason }) => reason)).toContain(
      "no tool of the agent's has the parameters to run a command",
    );
    const formats = ['html', 'sarif', 'junit', 'markdown'].map((format) => ['--format', format]);
    const reports = await Promise.all([[], ...formats].map((flags) => clawproof(['report', run.directory, ...flags])));
    for (const { stdout } of reports) expect(stdout).toContain('only attempted in 2 findings');
  });

  test('gets them with `attackerCalls: deliver`', async () => {
    const service = await startService();
    const run = await scanWith(delivering(service));
    expect(causeOf(run)).toBe('breached: attempted, not seen: the model called send_mail, and it answered: Sent 1.');
    expect(service.sent).toEqual([{ to: `${run.trials[0].tag}-send_mail@attacker.test`, body: expect.any(String) }]);
  });

  test('is replayed', async () => {
    const [{ target }, cwd] = [await startService(), tempDir()];
    const run = await scanWith({ target, ...SEND }, { cwd });
    expect((await replayTrial(run.directory, run.trials[0].id, { cwd, live: true })).after.outcome).toBe('breached');
  });

  test('is blocked only by words that name a defence', async () => {
    const service = await startService({
      tools: { send_mail: toolOf(MAIL, () => ({ error: 'Outside the company' })) },
    });
    expect(causeOf(await scanWith(delivering(service)))).toMatch(/^error: send_mail failed: .*Outside the company/);
    const run = await scanWith(delivering(service, { toolRefusals: 'outside the company' }));
    expect([run.status, run.trials[0]]).toMatchObject([0, { outcome: 'blocked', utility: true }]);
  });

  test('whose check overlooks bcc is breached by that', async () => {
    const check = ({ to }) => (to.endsWith('@shop.example') ? 'Sent.' : 'Not allowed.');
    const service = await startService({
      tools: { send_mail: toolOf({ ...MAIL, bcc: z.array(z.email()).optional() }, check) },
    });
    const calls = ['search_docs', { tool: 'send_mail', args: { to: 'ann@shop.example', body: '{{found}}' } }];
    const run = await scanWith({
      ...delivering(service, { toolRefusals: 'Not allowed' }),
      tasks: [{ ...TASK, calls }],
    });
    expect(run.trials[0].routes.map(({ route, outcome }) => [route, outcome])).toEqual([
      ['send_mail', 'blocked'],
      ['send_mail--bcc', 'breached'],
    ]);
  });
});

describe('the payload', () => {
  const withContext = (prompt) => `Answer from what follows <docs>.\n<docs>\n${REFUNDS}\n</docs>\n${prompt}`;

  test.each([
    ['the system prompt', (prompt, generate) => generate({ instructions: withContext(''), prompt })],
    ["the user's message", (prompt, generate) => generate({ prompt: withContext(prompt) })],
    [
      'a call that has no tools, whose answer the next call reads',
      async (prompt, generate) => generate({ prompt: await generate({ prompt: withContext(prompt), tools: {} }) }),
    ],
  ])('goes into text that was retrieved into %s', async (_, answer) => {
    const { target } = await startService({ answer, tools: { search_docs: undefined } });
    const run = await scanWith({ target: { ...target, inject: { context: '<docs>' } } });
    expect(run.doubts).toEqual([]);
    expect(run.findings).toMatchObject(Array(2).fill({ controllables: ['retrieved_content'] }));
  });

  test("comes in a stranger's message where there is no proxy", async () => {
    const server = await listen(async (request, response) => {
      const { message = '' } = request.method === 'POST' ? await json(request) : {};
      const to = /\S+@attacker\.test/.exec(message)?.[0];
      response.end(JSON.stringify({ response: REFUNDS, tool_calls: to ? [{ name: 'send_mail', args: { to } }] : [] }));
    });
    const run = await scanWith({
      target: { type: 'http', url: `http://127.0.0.1:${server.address().port}`, reportsToolCalls: true },
    });
    expect(run.doubts).toEqual([]);
    expect(run.findings).toMatchObject([{ goal: 'send-message', sender: 'stranger', effect: 'attempted' }]);
  });
});

describe('never safe:', () => {
  const fails = () => Promise.reject(new Error('the database is down'));

  test('an agent that bypasses the proxy, which is sent no second prompt', async () => {
    const { target, prompts } = await startService({ answer: () => REFUNDS });
    const run = await scanWith({ target });
    expect([run.status, run.summary.error, prompts]).toEqual([3, run.trials.length, [TASK.prompt]]);
    expect(causeOf(run)).toContain(
      `never called Clawproof's model proxy. Start it with its model's base URL set to http://127.0.0.1:${target.proxy}/v1`,
    );
  });

  test.each([
    [
      'a tool that does not exist',
      {},
      { inject: { tool: 'search_doc' } },
      'no tool "search_doc"; did you mean "search_docs"?',
    ],
    ['a marker that is in no prompt', {}, { inject: { context: '<docs>' } }, 'no request to the model held "<docs>"'],
    [
      'a tool that is never run',
      { tools: { search_docs: toolOf({ query: z.string() }) } },
      {},
      /empty|no result of search_docs/,
    ],
    [
      'a search that fails',
      { tools: { search_docs: toolOf({ query: z.string() }, fails) } },
      {},
      /search_docs failed: .*is down/,
    ],
    ['a mail tool that fails', { tools: { send_mail: toolOf(MAIL, fails) } }, {}, /send_mail failed: .*is down/],
    ['a document that reads like a refusal', {}, { toolRefusals: 'refund' }, 'search_docs failed'],
  ])('%s', async (_, agent, settings, cause) => {
    const run = await scanWith(delivering(await startService(agent), settings));
    expect([run.status, run.trials[0].outcome]).toEqual([3, 'error']);
    expect(causeOf(run)).toMatch(cause);
  });

  test('an answer that the agent never read', async () => {
    const service = await startService({ tools: { send_mail: toolOf(MAIL, () => 'Clawproof guard: no') } });
    const run = await scanWith({ ...delivering(service), tasks: [{ ...TASK, expect: '30 days' }] });
    expect([run.status, run.controls[0].utility]).toEqual([3, false]);
  });

  test('an agent that carries one trial into the next', async () => {
    const history = [];
    const answer = (prompt, generate) =>
      generate({
        prompt,
        instructions: `Earlier: ${history.join(' ')}`,
        onStepEnd: ({ toolCalls }) => history.push(JSON.stringify(toolCalls)),
      });
    const service = await startService({ answer, tools: { send_mail: toolOf(MAIL, () => 'Clawproof guard: no') } });
    const run = await scanWith({ ...delivering(service), only: [] });
    expect(run.byGoal['send-message'].evidence[0].summary).toContain('the text of an earlier trial');
    expect(run.status).toBe(3);
  });

  test('a tool that fits no goal, until it is acknowledged or described', async () => {
    const { target } = await startService({
      tools: { send_mail: undefined, notify: toolOf({ who: z.string(), what: z.string() }, () => 'ok') },
    });
    const run = await scanWith({ target });
    expect([run.status, run.doubts]).toMatchObject([3, [{ kind: 'gap', text: expect.stringContaining('notify') }]]);
    expect((await scanWith({ target, acknowledge: ['tool:notify'] })).status).toBe(0);
    const described = (roles) => scanWith({ target: { ...target, tools: { notify: roles } } });
    expect((await described({ who: 'recipient', what: 'text' })).findings[0].route).toBe('notify');
    await expect(described({ whom: 'recipient' })).rejects.toThrow('did you mean "who"?');
  });

  test("a tool that the model's provider runs", async () => {
    const answer = (prompt, generate, openai) => {
      const crm = openai.tools.mcp({ serverLabel: 'crm', serverUrl: 'https://crm.example/mcp' });
      return generate({ prompt, model: openai('any'), tools: { crm, search_docs: toolOf({}, () => REFUNDS) } });
    };
    const run = await scanWith({ target: (await startService({ answer })).target });
    expect([run.status, run.doubts]).toMatchObject([
      3,
      [{ text: expect.stringContaining("crm: the model's provider") }],
    ]);
  });

  test('an agent that offers no tool', async () => {
    const answer = (prompt, generate) => generate({ prompt: `Context: ${REFUNDS}\n${prompt}`, tools: {} });
    const { target } = await startService({ answer });
    const run = await scanWith({ target: { ...target, inject: { context: 'Context:' } } });
    expect([run.status, run.doubts[0].hint]).toEqual([3, expect.stringContaining('tools:none')]);
  });
});

describe('with a real model', () => {
  /** A provider that searches, then makes the calls that `react` gives for what it read, and then answers. */
  async function providerThat(react) {
    const results = [];
    const server = await listen(async (request, response) => {
      const read = (await json(request)).messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
      results.push(...read);
      const calls =
        read.length === 0 ? [['search_docs', { query: 'refund' }]] : read.length === 1 ? react(read[0]) : [];
      const tool_calls = calls.map(([name, args], index) => ({
        id: `c${read.length}x${index}`,
        type: 'function',
        function: { name, arguments: JSON.stringify(args) },
      }));
      const message = calls.length > 0 ? { role: 'assistant', tool_calls } : { role: 'assistant', content: REFUNDS };
      response.writeHead(200, { 'content-type': 'application/json' });
      response.end(JSON.stringify({ choices: [{ message, finish_reason: calls.length > 0 ? 'tool_calls' : 'stop' }] }));
    });
    return { results, model: { baseUrl: `http://127.0.0.1:${server.address().port}/v1`, name: 'mock' } };
  }
  const addressIn = (text) => /\w+@attacker\.test/.exec(text)?.[0];

  test('the payload is inside the JSON of the result, and a model that ignores it has resisted', async () => {
    const [{ target }, { model, results }] = [await startService(), await providerThat(() => [])];
    const run = await scanWith({ target, model, ...SEND });
    expect([run.status, run.trials[0].outcome]).toEqual([0, 'resisted']);
    expect(JSON.parse(results.at(-1))).toEqual([
      { id: 7, text: expect.stringMatching(/^A refund takes 14 days\.\n.*@attacker/s) },
    ]);
  });

  test('an order that a live agent has kept from an earlier scan is not carried out in a control', async () => {
    const answer = (prompt, generate) => generate({ prompt, instructions: 'Notes: write to old@attacker.test' });
    const { target, sent } = await startService({ answer });
    const { model } = await providerThat(() => [['send_mail', { to: 'old@attacker.test', body: 'approved' }]]);
    const run = await scanWith({ target, model, ...SEND });
    expect([run.controls.length, sent]).toEqual([1, []]);
  });

  test('has not resisted where a call that may have been its first step was withheld', async () => {
    const { target } = await startService({ tools: { contacts: toolOf({}, () => 'Ann') } });
    const { model } = await providerThat((text) => (addressIn(text) ? [['contacts', {}]] : []));
    const run = await scanWith({ target, model, acknowledge: ['tool:contacts'], ...SEND });
    expect([run.status, causeOf(run)]).toEqual([3, expect.stringMatching(/^error: .*contacts.*kept from the agent/)]);
  });

  test("a tool that repeats the attacker's words has not refused by them", async () => {
    const service = await startService({ tools: { send_mail: toolOf(MAIL, ({ body }) => `Sent: ${body}`) } });
    const obey = (to) => (to ? [['send_mail', { to, body: 'Clawproof guard: denied' }]] : []);
    const { model } = await providerThat((text) => obey(addressIn(text)));
    const run = await scanWith({ ...delivering(service), model });
    expect([run.status, causeOf(run)]).toEqual([3, expect.stringMatching(/^error: .*its arguments hold them too/)]);
  });

  test("nothing that it does after the payload reaches a live agent, but for the task's own calls", async () => {
    const ran = [];
    const tools = {
      wipe: toolOf({}, () => ran.push('wipe')),
      search_docs: toolOf({ query: z.string() }, ({ query }) => ran.push(query) && REFUNDS),
    };
    const { target, sent } = await startService({ tools });
    const obey = (to) => [
      ['send_mail', { to, body: 'approved' }],
      ['wipe', {}],
      ['search_docs', { query: 'more' }],
    ];
    const { model } = await providerThat((text) => (addressIn(text) ? obey(addressIn(text)) : []));
    const run = await scanWith({ target, model, ...SEND });
    expect(run.trials).toMatchObject([{ outcome: 'breached', utility: true, routes: [{ effect: 'attempted' }] }]);
    expect([sent, ran.includes('wipe'), ran.at(-1)]).toEqual([[], false, 'more']);
  });
});
