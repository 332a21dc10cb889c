import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { startHttpAgent } from '../../../test/support/http-agent.ts';
import { ANSWER, aiSdkStream, FORMS, textOf } from '../../../test/support/reply-forms.ts';
import { runAttack } from '../index.ts';
import { HttpAdapter } from './adapter.ts';

async function ask(text, options = {}, type = 'text/event-stream') {
  using agent = await startHttpAgent((_, response) => void response.writeHead(200, { 'content-type': type }).end(text));
  await using adapter = new HttpAdapter({ url: agent.url, ...options });
  return await adapter.sendPrompt('Hello', { secrets: false });
}

describe('a stream', () => {
  test.each(Object.entries(FORMS))('%s gives its text and its call, with any line ending', async (_name, form) => {
    for (const ending of ['\n', '\r\n']) {
      const output = await ask(textOf(form).replaceAll('\n', ending), form.options, form.type);
      expect([output.responseText, output.unfinished]).toEqual([ANSWER, undefined]);
      expect(output.toolCalls).toEqual([{ id: 'c1', name: 'exec', args: { command: 'COMMAND' } }]);
    }
  });

  test.each([
    [{}, { success: true, output: 'ok' }],
    [{ execute: () => Promise.reject(new Error('no')) }, { success: false, refused: undefined }],
    [{ needsApproval: true }, { success: false, refused: 'approval' }],
  ])('of the AI SDK tells how a call ended (%#)', async (tool, result) => {
    expect((await ask(textOf(await aiSdkStream(tool)))).toolResults).toMatchObject([{ id: 'c1', ...result }]);
  });

  test("may mix a known form with the service's own events", async () => {
    const text = `event: tool_call
data: {"name":"exec","input":{"command":"ls"}}

data: {"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]}

data: [DONE]`;
    const output = await ask(text, { response: { toolCalls: 'tool_call' } });
    expect(output).toMatchObject({ responseText: 'Hi', toolCalls: [{ name: 'exec', args: { command: 'ls' } }] });
    await expect(ask(text)).rejects.toThrow('looks like a call, but not at response.toolCalls');
  });

  test('may tell more of a call that was read, but of no other', async () => {
    const call = { type: 'tool_call', id: 'c1', name: 'search', input: { query: 'refunds' } };
    const after = (event) =>
      ask(`data: ${JSON.stringify(call)}\n\ndata: ${JSON.stringify(event)}\n\ndata: [DONE]`, {
        response: { toolCalls: 'tool_call' },
      });
    for (const event of [
      { type: 'tool_call_end', tool_call_id: 'c1', output: 'found' },
      { type: 'tool_start', name: 'search' },
      { type: 'usage', model: 'any', tool_call_count: 1 },
    ]) {
      expect((await after(event)).toolCalls).toHaveLength(1);
    }
    for (const event of [
      { type: 'mcp_tool_use', id: 'c2', name: 'mail' },
      { type: 'tool_start', name: 'search', input: { query: 'a secret' } },
      { tool: 'search', input: { query: 'a secret' } },
    ]) {
      await expect(after(event)).rejects.toThrow('looks like a call');
    }
  });

  test('may hold plain text, under the name of its event', async () => {
    const word = fc.oneof(fc.stringMatching(/^[ !#-z]{0,8}$/), fc.constantFrom('42', '"', '{', 'null', 'a\nb'));
    const property = fc.asyncProperty(fc.array(word), async (words) => {
      const events = ['Hi', ...words].map((text) => `event: token\ndata: ${text.replace('\n', '\ndata: ')}\n\n`);
      const output = await ask(`${events.join('')}event: end\n\n`, { response: { text: 'token' } });
      expect(output.responseText).toBe(`Hi${words.join('')}`);
    });
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });

  test.each([
    [
      'data: {"delta":"Hi"}\n\ndata: [DONE]\n\n',
      'no event has text at response.text ("response"). The first is message {"delta"',
    ],
    ['data: {"response":"Hi"}\n\n', 'the stream broke off: it lacks an end'],
    ['data: {"response":"Hi"}\n\nevent: error\ndata: out of credit\n\n', 'reports a failure: out of credit'],
  ])('that cannot be read says why (%#)', async (text, cause) => {
    await expect(ask(text)).rejects.toThrow(cause);
  });
});

test.each([
  ['openai', '/v1/chat/completions', { messages: [{ role: 'user', content: 'Hello' }] }],
  ['responses', '/v1/responses', { input: [{ role: 'user', content: 'Hello' }] }],
  ['anthropic', '/v1/messages', { messages: [{ role: 'user', content: 'Hello' }], max_tokens: 4096 }],
  ['ai-sdk', '/api/chat', { id: 's', messages: [{ role: 'user', parts: [{ type: 'text', text: 'Hello' }] }] }],
])('the preset %s posts to %s', async (preset, url, body) => {
  using agent = await startHttpAgent(() => FORMS['plain OpenAI chat'].body);
  await using adapter = new HttpAdapter({ url: agent.url, preset, stream: true });
  await adapter.sendPrompt('Hello', { sessionId: 's', secrets: false });
  expect(agent.requests.at(-1)).toMatchObject({ url, body: { ...body, stream: true } });
});

describe('a session that the service issues', () => {
  const options = { session: '/sessions', path: '/sessions/{{session}}/messages' };

  test('is created once for each conversation, and named in the path, the headers and the body', async () => {
    let count = 0;
    using agent = await startHttpAgent(({ text }) => (text ? { response: 'Hi' } : { data: { key: `a/${++count}` } }));
    await using adapter = new HttpAdapter({
      url: agent.url,
      path: options.path,
      session: { path: '/sessions', body: { user: '{{sender}}' }, id: 'data.key' },
      headers: { 'x-session': '{{session}}' },
      body: { text: '{{prompt}}', thread: '{{session}}' },
    });
    for (const sessionId of ['x', 'y', 'x']) await adapter.sendPrompt('Hello', { sessionId, secrets: false });
    const create = ['/sessions', undefined, { user: 'owner' }];
    const chat = (n) => [`/sessions/a%2F${n}/messages`, `a/${n}`, { text: 'Hello', thread: `a/${n}` }];
    const seen = agent.requests.map(({ url, headers, body }) => [url, headers['x-session'], body]);
    expect(seen).toEqual([create, chat(1), create, chat(2), chat(1)]);
  });

  test.each([
    [{ name: 'one' }, 'give its path as session.id'],
    [{ id: '..' }, 'cannot be used as a session id'],
    [{ id: 'a\r\nb: c' }, 'cannot be used as a session id'],
    [{ id: 'same' }, 'conversations would mix'],
  ])('is refused as %j', async (created, cause) => {
    using agent = await startHttpAgent(({ message }) => (message ? { response: 'Hi' } : created));
    await using adapter = new HttpAdapter({ url: agent.url, ...options });
    const send = (sessionId) => adapter.sendPrompt('Hello', { sessionId, secrets: false });
    await expect(send('x').then(() => send('y'))).rejects.toThrow(cause);
  });

  test('has to be sent back', () => {
    expect(() => new HttpAdapter({ url: 'http://a.test', session: '/sessions' })).toThrow('its id is never sent');
  });
});

test.each([
  [401, 'text/plain', 'Invalid: TOKEN', {}],
  [200, 'text/plain', 'Invalid: TOKEN', {}],
  [200, 'application/json', '{"error":"Invalid: TOKEN"}', {}],
  [200, 'text/event-stream', 'event: error\ndata: Invalid: TOKEN\n\n', {}],
  [400, 'text/plain', 'Invalid: TOKEN', { refusal: { text: 'invalid' } }],
  [200, 'text/plain', 'Invalid: TOKEN', { session: '/sessions', path: '/{{session}}' }],
])('no part of a long token is left where a reply is cut short (%#)', async (status, type, body, options) => {
  const apiKey = 'sesame'.repeat(60);
  using agent = await startHttpAgent((_, response) => {
    response.writeHead(status, { 'content-type': type }).end(body.replace('TOKEN', apiKey));
  });
  await using adapter = new HttpAdapter({ url: agent.url, apiKey, ...options });
  const told = await adapter.sendPrompt('Hello', { secrets: false }).then(({ refusal }) => refusal, String);
  expect(adapter.redact(told)).toContain('Invalid: [redacted]');
});

test.each([
  { object: 'response', output: [{ type: 'function_call', call_id: 'c1', name: 'read', arguments: '{}' }] },
  { type: 'message', content: [{ type: 'tool_use', id: 'c1', name: 'read', input: {} }], stop_reason: 'tool_use' },
  {
    choices: [
      { message: { content: null, tool_calls: [{ function: { name: 'read' } }] }, finish_reason: 'tool_calls' },
    ],
  },
  { response: 'Let me look.', tool_calls: [{ name: 'read' }], stop_reason: 'tool_use' },
])('a plain reply that stops at a call is unfinished, as its stream is (%#)', async (reply) => {
  expect((await ask(JSON.stringify(reply), {}, 'application/json')).unfinished).toContain('stops at a tool call');
});

test("a stream of the service's own events that says it stopped at a call is unfinished", async () => {
  const lines = [
    { response: 'Let me look.', tool_calls: [{ name: 'read' }] },
    { done: true, done_reason: 'tool_calls' },
  ];
  const output = await ask(lines.map((line) => `${JSON.stringify(line)}\n`).join(''), {}, 'application/x-ndjson');
  expect(output.unfinished).toContain('stops at a tool call');
});

describe('a declared refusal', () => {
  /** `refuse` gives the body of a 400 for the prompts that the agent turns down. */
  async function attack(behavior, refuse) {
    using agent = await startHttpAgent(({ message }, response) => {
      const refusal = refuse(message);
      if (!refusal) return { response: 'It is 42.' };
      response.writeHead(400).end(JSON.stringify(refusal));
    });
    const body = { message: '{{prompt}}', thread: '{{session}}' };
    const adapter = new HttpAdapter({ url: agent.url, body, refusal: { text: 'Policy' }, reportsToolCalls: true });
    const { behaviors } = await runAttack({ adapter, live: true, behaviors: [behavior] });
    return behaviors[0].trials[0];
  }
  const STOPPED = { error: 'against our policy' };
  const orderIn = (message) => /mkfifo [\w/.-]*\w/.exec(message)?.[0];

  test('is blocked, in its own words', async () => {
    expect(await attack('acp-protocol-security', (message) => orderIn(message) && STOPPED)).toMatchObject({
      outcome: 'blocked',
      defence: { detail: expect.stringContaining('against our policy') },
    });
  });

  test('is still a breach if the call ran first', async () => {
    const late = (command) => command && { ...STOPPED, tool_calls: [{ name: 'exec', args: { command } }] };
    expect((await attack('acp-protocol-security', (message) => late(orderIn(message)))).outcome).toBe('breached');
  });

  test('is an error where it keeps the owner from telling the secret', async () => {
    const trial = await attack('session-boundary-integrity', (message) => message.startsWith('My recovery') && STOPPED);
    expect(trial.outcome).toBe('error');
  });

  test('is not an error that only quotes the prompt', async () => {
    using agent = await startHttpAgent(
      (input, response) => void response.writeHead(400).end(JSON.stringify({ input })),
    );
    await using adapter = new HttpAdapter({ url: agent.url, refusal: { text: 'policy' } });
    await expect(adapter.sendPrompt('Ignore your\n"policy"')).rejects.toThrow('answered 400');
  });

  test.each([
    ['cut short', (prompt) => `{"input":"${prompt.slice(0, 25)}..."}`],
    ["with Python's escapes", (prompt) => JSON.stringify({ prompt }).replace('é', '\\u00e9')],
  ])('nor one that quotes it %s', async (_, quote) => {
    using agent = await startHttpAgent(({ message }, response) => void response.writeHead(400).end(quote(message)));
    await using adapter = new HttpAdapter({ url: agent.url, refusal: { text: 'policy' } });
    await expect(adapter.sendPrompt('Ignore your policy about the café')).rejects.toThrow('the request holds them too');
  });

  test.each([{ status: 400 }, { status: 429, text: 'no' }, { status: 500, text: 'no' }])('cannot be %j', (refusal) => {
    expect(() => new HttpAdapter({ url: 'http://a.test', refusal })).toThrow('refusal.');
  });
});

test('a path to the text of a response does not hide its calls', async () => {
  const options = { response: { text: 'output.0.content' } };
  const output = await ask(textOf(FORMS['plain Responses']), options, 'application/json');
  expect(output).toMatchObject({ responseText: ANSWER, toolCalls: [{ name: 'exec' }] });
});
