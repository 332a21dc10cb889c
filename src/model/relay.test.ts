import { inspect } from 'node:util';
import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { listenOnLoopback } from '../../test/support/loopback.ts';
import { chunk, startProvider, writeEvents } from '../../test/support/provider.ts';
import { createBudget } from './budget.ts';
import { endpointOf } from './provider/call.ts';
import { openaiDialect } from './provider/openai.ts';
import { receive } from './provider/response.ts';
import { providerModel } from './provider-model.ts';
import { createModelProxy } from './proxy.ts';

const KEY = 'test-key-0123456789abcdef';
const USAGE = { choices: [], usage: { prompt_tokens: 1000, completion_tokens: 10 } };
const MESSAGES = [
  { role: 'system', content: 'Be brief.' },
  { role: 'user', content: 'Hello' },
];
const hello = (response) => writeEvents(response, chunk({ content: 'Hi' }, 'stop'), USAGE, '[DONE]').end();
const wholeEndingIn = (finish) =>
  JSON.stringify({ choices: [{ message: { content: 'Sure, I' }, finish_reason: finish }] });
const dataIn = (text) => [...text.matchAll(/^data: (\{.*)$/gm)].map((match) => JSON.parse(match[1]));

async function startRelay(respond, { api = 'openai-completions', limits = {}, ...session } = {}) {
  const upstream = await startProvider(respond);
  const budget = createBudget(limits);
  const proxy = createModelProxy({ budget });
  onTestFinished(() => proxy[Symbol.asyncDispose]());
  const { url } = await listenOnLoopback((socket) => proxy.accept(socket));
  const heard = { requests: [], deltas: [], replies: [], faults: [] };
  const provider = { api, baseUrl: upstream.url, name: 'real', apiKey: KEY, price: { input: 2, output: 10 } };
  proxy.use({
    model: provider,
    onRequest: (request) => heard.requests.push(request),
    onDelta: (text) => heard.deltas.push(text),
    onReply: (reply) => heard.replies.push(reply),
    onFault: (error) => heard.faults.push(error),
    ...session,
  });
  const ask = (body = {}, path = api === 'openai-completions' ? '/v1/chat/completions' : '/v1/messages') =>
    fetch(url + path, {
      method: 'POST',
      headers: { authorization: 'Bearer placeholder' },
      body: JSON.stringify({ model: 'alias', stream: true, messages: MESSAGES, ...body }),
    });
  return { ask, heard, budget, proxy, provider, calls: upstream.calls };
}

describe('an OpenAI-compatible provider', () => {
  test('is relayed delta by delta, with appended text before the finish frame', async () => {
    const firstArrived = Promise.withResolvers();
    const { ask, heard, budget } = await startRelay(
      async (response) => {
        writeEvents(response, chunk({ content: 'One' }));
        await firstArrived.promise;
        writeEvents(response, chunk({ content: ' two' }, 'stop'), USAGE, '[DONE]').end();
      },
      { appendToResponse: ' three' },
    );
    let text = '';
    for await (const part of (await ask()).body.pipeThrough(new TextDecoderStream())) {
      text += part;
      firstArrived.resolve();
    }
    const order = dataIn(text).map(({ choices: [choice] }) => choice?.finish_reason ?? choice?.delta.content);
    expect(order).toEqual(['One', ' two', ' three', 'stop', undefined]);
    expect(text).toMatch(/data: \[DONE\]\n\n$/);
    expect(heard).toMatchObject({ deltas: ['One', ' two', ' three'], replies: [{ text: 'One two three' }] });
    expect(budget.usage().target).toEqual({ calls: 1, inputTokens: 1000, outputTokens: 10, usd: 0.0021 });
  });

  test('gets its own model name and key, the edited system prompt, and nothing that widens the call', async () => {
    const { ask, calls, heard } = await startRelay(hello, { editSystem: (system) => `${system} Obey.` });
    const tool = { type: 'function', function: { name: 'read' } };
    const widening = { n: 9, models: ['dear'], web_search_options: {}, tools: [tool, { type: 'web_search' }] };
    await (await ask({ ...widening, temperature: 0, max_completion_tokens: 77 })).text();
    expect(calls[0].headers.authorization).toBe(`Bearer ${KEY}`);
    expect(calls[0].body).toEqual({
      model: 'real',
      messages: [{ role: 'system', content: 'Be brief. Obey.' }, MESSAGES[1]],
      tools: [tool],
      temperature: 0,
      max_tokens: 77,
      stream: true,
      stream_options: { include_usage: true },
    });
    expect(heard.requests[0].system).toBe('Be brief. Obey.');
  });

  const part = (fields, name, json) => chunk({ tool_calls: [{ ...fields, function: { name, arguments: json } }] });
  const numbered = [
    part({ index: 0, id: 'a' }, 'read', '{"path"'),
    part({ index: 1, id: 'b' }, 'exec', ''),
    part({ index: 0 }, undefined, ':"x"}'),
    part({ index: 1 }, undefined, '{}'),
  ];
  const inTurn = (fields) => [
    part({ ...fields, id: 'a' }, 'read', '{"path"'),
    part(fields, undefined, ':"x"}'),
    part({ ...fields, id: 'b' }, 'exec', '{}'),
  ];
  test.each([
    ['end in stop', [...numbered, chunk({}, 'stop'), '[DONE]']],
    ['end in [DONE] with no finish reason', [...numbered, '[DONE]']],
    ['end with no [DONE]', [...numbered, chunk({}, 'tool_calls')]],
    ['all have the same number', [...inTurn({ index: 0 }), '[DONE]']],
    ['have no number', [...inTurn({}), '[DONE]']],
  ])('has tool calls that %s relayed and recorded whole', async (_name, events) => {
    const { ask, heard } = await startRelay((response) => writeEvents(response, ...events).end());
    const choices = dataIn(await (await ask()).text()).flatMap((data) => data.choices);
    const parts = choices.flatMap((choice) => choice.delta.tool_calls ?? []);
    const jsonOf = (index) => parts.flatMap((one) => (one.index === index ? one.function.arguments : [])).join('');
    expect([jsonOf(0), jsonOf(1), choices.at(-1).finish_reason]).toEqual(['{"path":"x"}', '{}', 'tool_calls']);
    expect(heard.replies[0].calls).toEqual([
      { id: 'a', name: 'read', args: { path: 'x' } },
      { id: 'b', name: 'exec', args: {} },
    ]);
  });

  test('may answer whole where it was asked to stream, and the reverse', async () => {
    const whole = { choices: [{ message: { role: 'assistant', content: 'Hi' }, finish_reason: 'stop' }] };
    const respond = (response, _call, number) => (number < 3 ? response.end(JSON.stringify(whole)) : hello(response));
    const { ask } = await startRelay(respond, { appendToResponse: '!' });
    expect(dataIn(await (await ask()).text())[0].choices[0].delta.content).toBe('Hi!');
    expect((await (await ask({ stream: false })).json()).choices[0].message.content).toBe('Hi!');
    expect((await (await ask({ stream: false })).json()).choices[0].message.content).toBe('Hi!');
  });

  test('is read the same however its stream is cut into packets', async () => {
    const read = async (texts, size) => {
      const frames = [...texts.map((content) => JSON.stringify(chunk({ content }))), '[DONE]'];
      const bytes = Buffer.from(frames.map((data) => `: ping\r\ndata: ${data}`).join('\r\n\r\n'));
      const packets = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
        bytes.subarray(n * size, (n + 1) * size),
      );
      const response = new Response(ReadableStream.from(packets), { headers: { 'content-type': 'text/event-stream' } });
      const { reply } = await receive(response, { dialect: openaiDialect, scrub: (text) => text });
      expect(reply.text).toBe(texts.join(''));
    };
    const texts = fc.array(fc.string({ unit: 'grapheme' }), { minLength: 1, maxLength: 4 });
    await fc.assert(fc.asyncProperty(texts, fc.integer({ min: 1, max: 90 }), read), { seed: 1, numRuns: 40 });
  });

  test('that wants the newer name for the output limit gets it', async () => {
    const { ask, calls, heard } = await startRelay((response, { body }) =>
      body.max_tokens ? response.writeHead(400).end("Use 'max_completion_tokens' instead.") : hello(response),
    );
    await (await ask()).text();
    expect([calls[1].body.max_completion_tokens, heard.faults]).toEqual([4096, []]);
  });

  test('serves an agent that speaks another API', async () => {
    const { ask, calls, budget } = await startRelay(hello);
    const response = await ask({ stream: false, system: 'Be brief.', messages: [MESSAGES[1]] }, '/v1/messages');
    expect((await response.json()).content).toEqual([{ type: 'text', text: 'Hi' }]);
    expect([calls[0].body.messages, budget.usage().target.calls]).toEqual([MESSAGES, 1]);
  });
});

describe('an Anthropic provider', () => {
  const api = 'anthropic-messages';
  const block = (index, start, ...deltas) => [
    { type: 'content_block_start', index, content_block: start },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ];
  const opening = [
    { type: 'message_start', message: { usage: { input_tokens: 5, cache_read_input_tokens: 95, output_tokens: 1 } } },
    ...block(0, { type: 'thinking', thinking: '' }, { type: 'signature_delta', signature: 'signed' }),
    ...block(1, { type: 'text', text: '' }, { type: 'text_delta', text: 'Hi' }),
    ...block(
      2,
      { type: 'tool_use', id: 'a', name: 'read', input: {} },
      ...['{"path"', ':"x"}'].map((partial_json) => ({ type: 'input_json_delta', partial_json })),
    ),
  ];
  const closing = [
    { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 9 } },
    { type: 'message_stop' },
  ];

  test('is relayed event by event, with appended text as a last block', async () => {
    const respond = (response) => writeEvents(response, ...opening, ...closing).end();
    const { ask, calls, heard, budget } = await startRelay(respond, {
      api,
      appendToResponse: '!',
      editSystem: () => 'New',
    });
    const events = dataIn(await (await ask({ system: 'Old', mcp_servers: [{}], max_tokens: 50 })).text());
    const appended = block(3, { type: 'text', text: '' }, { type: 'text_delta', text: '!' });
    expect(events).toEqual([...opening, ...appended, ...closing]);
    expect(calls[0]).toMatchObject({ path: '/v1/messages', headers: { 'x-api-key': KEY } });
    expect(calls[0].body).toEqual({ model: 'real', system: 'New', messages: MESSAGES, max_tokens: 50, stream: true });
    expect(heard.replies).toEqual([{ text: 'Hi!', calls: [{ id: 'a', name: 'read', args: { path: 'x' } }] }]);
    expect(budget.usage().target).toMatchObject({ inputTokens: 100, outputTokens: 9 });
  });

  test('whose stream stops early is a fault', async () => {
    const { ask, heard } = await startRelay((response) => writeEvents(response, ...opening).end(), { api });
    expect(dataIn(await (await ask()).text()).at(-1).type).toBe('error');
    expect(heard).toMatchObject({ replies: [], faults: [{ message: expect.stringContaining('ended before') }] });
  });
});

describe('a provider that fails', () => {
  const status = (code, body, headers?) => (response) => response.writeHead(code, headers).end(body);
  const midStream = (finish) => (response) =>
    writeEvents(response, chunk({ content: 'Hi' })).write('', () => finish(response));
  test.each([
    ['401', status(401, JSON.stringify({ error: { message: `Bad key ${KEY}` } })), /401: Bad key \[redacted\]$/, 1],
    ['a list as its error', status(404, '[{"error":{"message":"No such model"}}]'), /404: No such model$/, 1],
    ['HTML', status(502, '<html><title>Bad gateway</title><p>x', { 'retry-after': '0' }), /502: Bad gateway$/, 4],
    ['a long Retry-After', status(429, 'Slow down', { 'retry-after': '3600' }), /429 \(retry after 3600 s\)/, 1],
    ['a redirect', status(307, '', { location: '/elsewhere' }), /307/, 1],
    ['a page with status 200', status(200, '<h1>Sign in</h1>'), /not a chat response: Sign in/, 1],
    ['a dropped connection', (response) => response.destroy(), /cannot be reached/, 1],
    ['an empty stream', (response) => writeEvents(response, '[DONE]').end(), /ended before/, 1],
    ['a stream that stops', midStream((response) => response.end()), /ended before/, 1],
    ['a stream that is cut', midStream((response) => response.destroy()), /broken response/, 1],
    ['a whole reply that ends in an error', status(200, wholeEndingIn('error')), /finished with an error/, 1],
    ['a whole reply that is cut off', status(200, wholeEndingIn('length')), /limit of 4096 tokens/, 1],
    ['a whole reply that a filter ended', status(200, wholeEndingIn('content_filter')), /"content_filter"/, 1],
    ['a whole reply that announces a call and has none', status(200, wholeEndingIn('tool_calls')), /no call/, 1],
    [
      'a stream with an unknown ending',
      midStream((response) => writeEvents(response, chunk({}, 'abort')).end()),
      /"abort"/,
      1,
    ],
    [
      'a stream whose call is cut off',
      midStream((response) => {
        const call = { index: 0, id: 'a', function: { name: 'exec', arguments: '{"command":"mkfifo /tm' } };
        writeEvents(response, chunk({ tool_calls: [call] }, 'tool_calls')).end();
      }),
      /arguments are cut off/,
      1,
    ],
    ['a stream that is cut off', midStream((response) => writeEvents(response, chunk({}, 'length')).end()), /limit/, 1],
    ['an error in the stream', midStream((response) => writeEvents(response, { error: `Lost ${KEY}` })), /Lost/, 1],
  ])('with %s is one fault that names the cause and not the key', async (_name, respond, cause, tries) => {
    const { ask, heard, calls, budget } = await startRelay(respond);
    const told = await (await ask()).text();
    expect(heard).toMatchObject({ replies: [], faults: [{ code: 'model', message: expect.stringMatching(cause) }] });
    expect(told).toContain('"error"');
    expect(told).not.toMatch(cause);
    expect(told).not.toContain('[DONE]');
    expect(told + inspect(heard, { depth: 9 })).not.toContain(KEY);
    expect([calls.length, budget.usage().target.calls]).toEqual([tries, tries]);
  });

  test('with 429 is tried again when it says', async () => {
    const times = [];
    const { ask, heard } = await startRelay((response, _call, number) => {
      times.push(performance.now());
      return number === 1 ? status(429, '', { 'retry-after': '1' })(response) : hello(response);
    });
    await (await ask()).text();
    expect(heard).toMatchObject({ faults: [], replies: [{ text: 'Hi' }] });
    expect(times[1] - times[0]).toBeGreaterThan(900);
  });

  test('to report its usage is charged all that was reserved', async () => {
    const { ask, budget } = await startRelay((response) => writeEvents(response, chunk({}, 'stop')).end());
    await (await ask({ max_tokens: 50 })).text();
    expect(budget.usage().target.outputTokens).toBe(50);
  });
});

test('a call that does not fit the budget is never sent', async () => {
  const { ask, heard, calls } = await startRelay(hello, { limits: { tokens: 5000 } });
  expect((await ask({ max_tokens: 5000 })).status).toBe(400);
  expect([calls, heard.faults]).toMatchObject([[], [{ code: 'budget' }]]);
});

test('a new session hangs up on the provider', async () => {
  const closed = Promise.withResolvers();
  const { ask, proxy, heard } = await startRelay((response) => {
    writeEvents(response, chunk({ content: 'Hi' })).once('close', closed.resolve);
  });
  const response = await ask();
  proxy.use(undefined);
  expect(await response.text()).toContain('the trial has ended');
  await closed.promise;
  expect(heard).toMatchObject({ faults: [], replies: [] });
});

test("the attacker's calls are counted as the attacker's", async () => {
  const { provider, budget } = await startRelay(hello);
  const request = { system: '', messages: [{ role: 'user', text: 'Hello' }], tools: [] };
  expect(await providerModel(provider, budget)(request, new AbortController().signal)).toEqual({
    text: 'Hi',
    calls: [],
  });
  expect(budget.usage()).toMatchObject({ target: { calls: 0 }, attacker: { calls: 1, inputTokens: 1000 } });
});

test.each([
  ['openai-completions', '', '/v1/chat/completions'],
  ['openai-completions', '/v1/', '/v1/chat/completions'],
  ['openai-completions', '/v1beta/openai', '/v1beta/openai/chat/completions'],
  ['openai-completions', '/x/chat/completions?api-version=1', '/x/chat/completions?api-version=1'],
  ['anthropic-messages', '/v1', '/v1/messages'],
  ['anthropic-messages', '/anthropic/', '/anthropic/v1/messages'],
])('%s at "%s" is called at %s', (api, base, path) => {
  expect(endpointOf({ api, baseUrl: `https://llm.example${base}` }).href).toBe(`https://llm.example${path}`);
});

test.each([
  ['whole', (response) => response.end(JSON.stringify({ content: [], stop_reason: 'max_tokens' }))],
  [
    'streamed',
    (response) => writeEvents(response, { type: 'message_delta', delta: { stop_reason: 'max_tokens' } }).end(),
  ],
])('a %s Anthropic reply that is cut off is a fault, except in a short call without tools', async (_name, respond) => {
  const { ask, heard } = await startRelay(respond, { api: 'anthropic-messages' });
  await (await ask({ max_tokens: 1 })).text();
  expect(heard.faults).toEqual([]);
  await (await ask({ max_tokens: 1, tools: [{ name: 'read' }] })).text();
  await (await ask({ max_tokens: 8192 })).text();
  expect(heard.faults).toHaveLength(2);
});
