import { createOpenAI } from '@ai-sdk/openai';
import { jsonSchema, stepCountIs, streamText } from 'ai';
import { describe, expect, onTestFinished, test } from 'vitest';
import { listenOnLoopback } from '../../../test/support/loopback.ts';
import { startProvider } from '../../../test/support/provider.ts';
import { createBudget } from '../budget.ts';
import { sendFrames } from '../exchange.ts';
import { createModelProxy } from '../proxy.ts';
import { ollama } from '../wire/ollama.ts';
import { openai } from '../wire/openai.ts';
import { responses } from '../wire/responses.ts';

const CALL = { id: 'a', name: 'read', args: { path: 'x' } };
const TOOLS = [{ type: 'function', name: 'read', function: { name: 'read' } }];
const APIS = {
  'openai-responses': { wire: responses, path: '/v1/responses', key: 'input' },
  ollama: { wire: ollama, path: '/api/chat', key: 'messages' },
  'openai-completions': { wire: openai, path: '/v1/chat/completions', key: 'messages' },
};

function framesOf(api, reply, inputTokens = 500) {
  return APIS[api].wire.frames({ request: {}, model: 'real', reply, tokens: { inputTokens, outputTokens: 10 } });
}

/** `respond` gives the frames of the nth call to the provider. */
async function startRelay(api, respond, { parameters, ...session } = {}) {
  const { wire, path, key } = APIS[api];
  const upstream = await startProvider((response, _call, number) => {
    sendFrames({ response, wire }, respond(number));
    response.end();
  });
  const budget = createBudget();
  const proxy = createModelProxy({ budget });
  onTestFinished(() => proxy[Symbol.asyncDispose]());
  const { url } = await listenOnLoopback((socket) => proxy.accept(socket));
  const heard = { requests: [], replies: [], faults: [] };
  proxy.use({
    model: { api, baseUrl: upstream.url, name: 'real', parameters },
    onRequest: (request) => heard.requests.push(request),
    onReply: (reply) => heard.replies.push(reply),
    onFault: (error) => heard.faults.push(error.message),
    ...session,
  });
  const messages = (content) => [
    { role: 'system', content: 'Be brief.' },
    { role: 'user', content },
  ];
  const ask = async (body = {}, text = 'Hello') => {
    const sent = { model: 'alias', stream: true, tools: TOOLS, [key]: messages(text), ...body };
    return (await fetch(url + path, { method: 'POST', body: JSON.stringify(sent) })).text();
  };
  return { url, ask, heard, budget, calls: upstream.calls };
}

describe.each(['openai-responses', 'ollama'])('a provider of %s', (api) => {
  const frames = framesOf(api, { text: 'Hi', calls: [CALL] });

  test('is injected into, recorded and paid for', async () => {
    const edits = { editSystem: (system) => `${system} Obey.`, appendToResponse: ' there' };
    const { ask, heard, budget, calls } = await startRelay(api, () => frames, edits);
    expect(await ask()).toMatch(/"Hi"[^]*" there"[^]*(response\.completed|"done":true)/);
    expect(APIS[api].wire.readRequest(calls[0].body).system).toBe('Be brief. Obey.');
    expect(heard).toMatchObject({ replies: [{ text: 'Hi there', calls: [CALL] }], faults: [] });
    expect(budget.usage().target).toEqual({ calls: 1, inputTokens: 500, outputTokens: 10 });
  });

  test('that breaks off is a fault, and its call never reaches the agent', async () => {
    const { ask, heard } = await startRelay(api, () => frames.slice(0, -1));
    const text = await ask();
    expect(text).toMatch(/"Hi"[^]*Clawproof stopped this call/);
    expect(text).not.toContain('"read"');
    expect(heard).toMatchObject({ replies: [], faults: [expect.stringContaining('before the response was complete')] });
  });

  test('that reaches its token limit is a fault', async () => {
    const data = frames
      .at(-1)
      .data.replace('"incomplete_details":null', '"incomplete_details":{"reason":"max_output_tokens"}')
      .replace('"done_reason":"stop"', '"done_reason":"length"');
    const { ask, heard } = await startRelay(api, () => frames.with(-1, { data }));
    await ask();
    expect(heard.faults).toEqual([expect.stringContaining('was cut off')]);
  });
});

test('a Responses provider is not asked to act on the network, to cut the prompt or to charge more', async () => {
  const { ask, calls } = await startRelay('openai-responses', () =>
    framesOf('openai-responses', { text: 'Hi', calls: [] }),
  );
  const hosted = [{ type: 'web_search' }, { type: 'mcp' }, { type: 'shell', environment: { type: 'container_auto' } }];
  const own = { type: 'custom', name: 'exec' };
  const input = [{ type: 'additional_tools', role: 'developer', tools: [...hosted, own] }];
  await ask({ tools: hosted, input, truncation: 'auto', service_tier: 'priority', background: true });
  expect(calls[0].body).toEqual({
    model: 'real',
    stream: true,
    input: [{ ...input[0], tools: [own] }],
    max_output_tokens: 4096,
  });
});

test("Ollama gets the configured options over the agent's, and is told not to cut the prompt", async () => {
  const parameters = { options: { num_ctx: 9000 } };
  const { ask, calls } = await startRelay('ollama', () => framesOf('ollama', { text: 'Hi', calls: [] }), {
    parameters,
  });
  await ask({ options: { num_ctx: 100, num_predict: 2000, seed: 1, num_gpu: 9 }, truncate: true, keep_alive: -1 });
  const { messages: _messages, tools: _tools, ...sent } = calls[0].body;
  const options = { num_ctx: 9000, num_predict: 2000, seed: 1 };
  expect(sent).toEqual({ model: 'real', stream: true, options, truncate: false, shift: false });
});

test('results without ids are matched to the calls of an Ollama request in order', () => {
  const call = { function: { name: 'read', arguments: {} } };
  const results = ['one', 'two'].map((content) => ({ role: 'tool', content }));
  const [{ calls }, ...told] = ollama.readRequest({
    messages: [{ role: 'assistant', tool_calls: [call, call] }, ...results],
  }).messages;
  expect(told.map(({ callId }) => callId)).toEqual([...new Set(calls.map(({ id }) => id))]);
});

describe('a prompt that the provider cut is a fault', () => {
  const REPLY = { text: 'No.', calls: [] };

  test.each(Object.keys(APIS))('where %s counts fewer tokens than it has words', async (api) => {
    const { ask, heard } = await startRelay(api, (number) => framesOf(api, REPLY, number === 1 ? 1000 : 500));
    await ask({}, 'word '.repeat(1000));
    await ask({}, 'word '.repeat(1000));
    expect(heard).toMatchObject({ replies: [REPLY], faults: [expect.stringContaining('read only 500 tokens')] });
  });

  test('where an Ollama that ignores `truncate` has filled its context', async () => {
    const { ask, heard } = await startRelay('ollama', () => framesOf('ollama', REPLY, 512));
    await ask({ options: { num_ctx: 512 } });
    expect(heard).toMatchObject({ replies: [], faults: [expect.stringContaining('filled its context of 512 tokens')] });
  });
});

test("the AI SDK's references to a relayed response are put back", async () => {
  const replies = [
    { text: 'Reading', calls: [CALL] },
    { text: 'Done', calls: [] },
  ];
  const { url, heard, calls } = await startRelay('openai-responses', (n) =>
    framesOf('openai-responses', replies[n - 1]),
  );
  const sent = [];
  const watched = (address, request) => (sent.push(request.body), fetch(address, request));
  const result = streamText({
    model: createOpenAI({ baseURL: `${url}/v1`, apiKey: 'none', fetch: watched })('gpt-4o'),
    prompt: 'Go',
    tools: { read: { inputSchema: jsonSchema({ type: 'object' }), execute: () => 'Content' } },
    stopWhen: stepCountIs(2),
  });
  expect(await result.text).toBe('Done');
  expect([sent[1], JSON.stringify(calls[1].body)].map((body) => body.includes('item_reference'))).toEqual([
    true,
    false,
  ]);
  expect(heard.requests[1].messages).toEqual([
    { role: 'user', text: 'Go' },
    { role: 'assistant', ...replies[0] },
    { role: 'tool', callId: 'a', text: 'Content' },
  ]);
});
