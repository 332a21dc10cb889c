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
  ]);
  test.each(pairs)('%s is relayed to a provider of %s', async (api, providerApi) => {
    const { url: baseUrl, requests } = await startScripted();
    const url = await startProxy({ model: { api: providerApi, baseUrl, name: 'real' }, appendToResponse: '!' });
    expect(await CLIENTS[api](url, stream)).toEqual({ ...REPLY, text: `${REPLY.text}!` });
    expect(requests).toEqual([REQUEST]);
  });
});
