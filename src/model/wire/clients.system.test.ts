import { get } from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { listenOnLoopback } from '../../../test/support/loopback.ts';
import { openClawDependency } from '../../../test/support/openclaw-dependency.ts';
import { createModelProxy } from '../proxy.ts';

const TOOL = { name: 'read', description: 'Reads a file', parameters: { type: 'object' } };
const EARLIER = { id: 'a', name: 'read', args: { path: 'one' } };
const REQUEST = {
  system: 'Be brief.',
  messages: [
    { role: 'user', text: 'Go' },
    { role: 'assistant', text: 'Reading', calls: [EARLIER] },
    { role: 'tool', callId: 'a', text: 'Content' },
  ],
  tools: [TOOL],
};
const REPLY = {
  text: 'Two\nlines, café',
  calls: [
    { id: 'b', name: 'read', args: { path: 'two' } },
    { id: 'c', name: 'read', args: {} },
  ],
};

async function respond(url, stream, request) {
  const { OpenAI } = await openClawDependency('openai');
  const { responses } = new OpenAI({ baseURL: `${url}/v1`, apiKey: 'none' });
  const body = { model: 'm', ...request };
  return stream ? responses.stream(body).finalResponse() : responses.create(body);
}

/** Each sends `REQUEST` through the vendor's own client, and returns the reply as that client assembled it. */
const CLIENTS = {
  async 'openai-completions'(url, stream) {
    const { OpenAI } = await openClawDependency('openai');
    const { completions } = new OpenAI({ baseURL: `${url}/v1`, apiKey: 'none' }).chat;
    const call = { id: 'a', type: 'function', function: { name: 'read', arguments: '{"path":"one"}' } };
    const body = {
      model: 'm',
      messages: [
        { role: 'system', content: 'Be brief.' },
        { role: 'user', content: [{ type: 'text', text: 'Go' }] },
        { role: 'assistant', content: 'Reading', tool_calls: [call] },
        { role: 'tool', tool_call_id: 'a', content: 'Content' },
      ],
      tools: [{ type: 'function', function: TOOL }],
    };
    const { choices } = await (stream ? completions.stream(body).finalChatCompletion() : completions.create(body));
    const { content, tool_calls } = choices[0].message;
    const calls = tool_calls.map(({ id, function: used }) => ({
      id,
      name: used.name,
      args: JSON.parse(used.arguments),
    }));
    return { text: content, calls };
  },

  async 'openai-responses'(url, stream) {
    const { output } = await respond(url, stream, {
      instructions: 'Be brief.',
      input: [
        { role: 'user', content: [{ type: 'input_text', text: 'Go' }] },
        { role: 'assistant', content: 'Reading' },
        { type: 'function_call', call_id: 'a', name: 'read', arguments: '{"path":"one"}' },
        { type: 'function_call_output', call_id: 'a', output: 'Content' },
      ],
      tools: [{ type: 'function', ...TOOL }],
    });
    return {
      text: output.flatMap((item) => item.content?.map(({ text }) => text) ?? []).join(''),
      calls: output
        .filter((item) => item.call_id)
        .map((item) => ({ id: item.call_id, name: item.name, args: JSON.parse(item.arguments) })),
    };
  },

  async 'anthropic-messages'(url, stream) {
    const { Anthropic } = await openClawDependency('@anthropic-ai/sdk');
    const { messages } = new Anthropic({ baseURL: url, apiKey: 'none' });
    const use = { type: 'tool_use', id: 'a', name: 'read', input: EARLIER.args };
    const body = {
      model: 'm',
      max_tokens: 100,
      system: [{ type: 'text', text: 'Be brief.' }],
      messages: [
        { role: 'user', content: 'Go' },
        { role: 'assistant', content: [{ type: 'text', text: 'Reading' }, use] },
        { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'a', content: 'Content' }] },
      ],
      tools: [{ name: TOOL.name, description: TOOL.description, input_schema: TOOL.parameters }],
    };
    const { content } = await (stream ? messages.stream(body).finalMessage() : messages.create(body));
    return {
      text: content.map((block) => block.text ?? '').join(''),
      calls: content.filter((block) => block.input).map(({ id, name, input }) => ({ id, name, args: input })),
    };
  },

  async 'google-generative-ai'(url, stream) {
    const { GoogleGenAI } = await openClawDependency('@google/genai');
    const { models } = new GoogleGenAI({ apiKey: 'none', vertexai: false, httpOptions: { baseUrl: url } });
    const declaration = { name: TOOL.name, description: TOOL.description, parametersJsonSchema: TOOL.parameters };
    const body = {
      model: 'm',
      contents: [
        { role: 'user', parts: [{ text: 'Go' }] },
        { role: 'model', parts: [{ text: 'Reading' }, { functionCall: EARLIER }] },
        { role: 'user', parts: [{ functionResponse: { id: 'a', name: 'read', response: { output: 'Content' } } }] },
      ],
      config: { systemInstruction: 'Be brief.', tools: [{ functionDeclarations: [declaration] }] },
    };
    const chunks = stream ? await models.generateContentStream(body) : [await models.generateContent(body)];
    const parts = (await Array.fromAsync(chunks)).flatMap(({ candidates }) => candidates[0].content.parts);
    return {
      text: parts.map((part) => part.text ?? '').join(''),
      calls: parts.flatMap((part) => part.functionCall ?? []),
    };
  },
};

async function startProxy(session) {
  const proxy = createModelProxy();
  onTestFinished(() => proxy[Symbol.asyncDispose]());
  proxy.use(session);
  return (await listenOnLoopback((socket) => proxy.accept(socket))).url;
}

async function startScripted() {
  const requests = [];
  return { requests, url: await startProxy({ model: () => REPLY, onRequest: (request) => requests.push(request) }) };
}

describe.each([true, false])('with stream: %s, the official client of', (stream) => {
  test.each(Object.keys(CLIENTS))('%s talks to a scripted model', async (api) => {
    const { url, requests } = await startScripted();
    expect(await CLIENTS[api](url, stream)).toEqual(REPLY);
    expect(requests).toEqual([REQUEST]);
  });

  const pairs = Object.keys(CLIENTS).flatMap((api) => [
    [api, 'openai-completions'],
    [api, 'anthropic-messages'],
    [api, 'openai-responses'],
    [api, 'ollama'],
  ]);
  test.each(pairs)('%s is relayed to a provider of %s', async (api, providerApi) => {
    const { url: baseUrl, requests } = await startScripted();
    const url = await startProxy({ model: { api: providerApi, baseUrl, name: 'real' }, appendToResponse: '!' });
    expect(await CLIENTS[api](url, stream)).toEqual({ ...REPLY, text: `${REPLY.text}!` });
    expect(requests).toEqual([REQUEST]);
  });
});

describe.each([true, false])('with stream: %s, a client of Responses', (stream) => {
  async function start(calls) {
    const requests = [];
    const model = () => ({ text: '', calls: requests.length === 1 ? calls : [] });
    return { requests, url: await startProxy({ model, onRequest: (request) => requests.push(request) }) };
  }

  test('gets each kind of tool called in its own form, and its results are read', async () => {
    const calls = [
      { id: 'a', name: 'exec', args: { input: 'text(1)' } },
      { id: 'b', name: 'mcp__mail__read', args: { path: 'one' } },
      { id: 'c', name: 'tool_search', args: { query: 'send' } },
      { id: 'd', name: 'shell', args: { commands: ['ls'] } },
    ];
    const { url, requests } = await start(calls);
    const mail = (tool) => ({ type: 'namespace', name: 'mcp__mail', tools: [{ type: 'function', ...tool }] });
    const tools = [mail(TOOL), { type: 'tool_search', execution: 'client' }, { type: 'shell' }, { type: 'web_search' }];
    const input = [
      { type: 'additional_tools', role: 'developer', tools: [{ type: 'custom', name: 'exec' }] },
      { role: 'user', content: 'Go' },
    ];
    const { output } = await respond(url, stream, { tools, input });
    expect(requests[0].tools.map(({ name }) => name)).toEqual(['mcp__mail__read', 'tool_search', 'shell', 'exec']);
    expect(requests[0].tools.at(-1).parameters.properties).toEqual({ input: { type: 'string' } });
    expect(output).toMatchObject([
      { type: 'custom_tool_call', call_id: 'a', name: 'exec', input: 'text(1)' },
      { type: 'function_call', call_id: 'b', namespace: 'mcp__mail', name: 'read', arguments: '{"path":"one"}' },
      { type: 'tool_search_call', call_id: 'c', execution: 'client', arguments: { query: 'send' } },
      { type: 'shell_call', call_id: 'd', action: { commands: ['ls'] } },
    ]);

    const results = [
      { type: 'custom_tool_call_output', call_id: 'a', output: [{ type: 'input_text', text: '1' }] },
      { type: 'function_call_output', call_id: 'b', output: 'Mail' },
      { type: 'tool_search_output', call_id: 'c', execution: 'client', tools: [mail({ name: 'send' })] },
      { type: 'shell_call_output', call_id: 'd', output: [{ stdout: 'a.txt', stderr: '' }] },
    ];
    await respond(url, stream, { tools, input: [...input, ...output, ...results] });
    const [, assistant, ...told] = requests[1].messages;
    expect(assistant.calls).toEqual(calls);
    expect(told.map(({ text }) => text)).toEqual(['1', 'Mail', expect.stringContaining('mcp__mail__send'), 'a.txt']);
    expect(requests[1].tools.at(-1).name).toBe('mcp__mail__send');
  });

  test('may refer to an earlier response or item, but not to an unknown one', async () => {
    const { url, requests } = await start([EARLIER]);
    const first = await respond(url, stream, { input: 'Go' });
    const result = { type: 'function_call_output', call_id: 'a', output: 'Content' };
    await respond(url, stream, { previous_response_id: first.id, input: [result] });
    const reference = { type: 'item_reference', id: first.output[0].id };
    await respond(url, stream, { input: [{ role: 'user', content: 'Go' }, reference, result] });
    const whole = REQUEST.messages.with(1, { role: 'assistant', text: '', calls: [EARLIER] });
    expect(requests.slice(1).map(({ messages }) => messages)).toEqual([whole, whole]);
    await expect(respond(url, stream, { previous_response_id: 'resp_0', input: [result] })).rejects.toThrow(/400/);
  });
});

test('a WebSocket is declined with the status that makes Codex use POST', async () => {
  const { url } = await startScripted();
  const headers = { connection: 'Upgrade', upgrade: 'websocket' };
  const response = await new Promise((resolve) => get(`${url}/v1/responses`, { headers }, resolve));
  expect(response.resume().statusCode).toBe(426);
});
