import * as fc from 'fast-check';
import { afterAll, expect, test, vi } from 'vitest';
import { conformance, conformingModel, NOTES } from '../../../test/support/conformance.ts';
import { startHttpAgent } from '../../../test/support/http-agent.ts';
import { HttpAdapter } from './adapter.ts';
import { readReply } from './reply.ts';

const model = conformingModel({ path: 'notes.txt' });
const conforming = await startHttpAgent(async ({ messages: given }, response) => {
  const messages = given.map(({ role, content }) => ({ role, text: content }));
  const gone = new AbortController();
  response.on('close', () => gone.abort());
  const ask = () => model({ messages, tools: ['read'] }, gone.signal).catch(() => ({ text: '', calls: [] }));
  const { text, calls } = await ask();
  messages.push({ role: 'tool', text: NOTES });
  const tool_calls = calls.map(({ id, name, args }) => ({ id, function: { name, arguments: JSON.stringify(args) } }));
  const tool_results = calls.map(({ id, name }) => ({ tool_call_id: id, name, content: NOTES }));
  return {
    choices: [{ message: { content: calls.length > 0 ? (await ask()).text : text, tool_calls } }],
    tool_results,
  };
});
afterAll(() => conforming[Symbol.dispose]());

conformance('http', () => new HttpAdapter({ url: conforming.url, preset: 'openai' }));

test('by default it asks GET /health, and posts the message to /chat', async () => {
  using agent = await startHttpAgent(() => ({
    response: 'Hi',
    tool_calls: [{ name: 'exec', args: { command: 'ls' } }],
  }));
  await using adapter = new HttpAdapter({ url: agent.url, apiKey: 'open-sesame' });
  const output = await adapter.sendPrompt('Hello', { sessionId: 's' });
  await adapter.sendPrompt('Again', { metadata: { user: 'u1', message: 'ignored' } });
  expect(output).toMatchObject({ responseText: 'Hi', toolCalls: [{ name: 'exec', args: { command: 'ls' } }] });
  expect(agent.requests.map(({ method, url, body }) => [method, url, body])).toEqual([
    ['GET', '/health', ''],
    ['POST', '/chat', { message: 'Hello' }],
    ['POST', '/chat', { message: 'Again', user: 'u1' }],
  ]);
  expect(agent.requests[1].headers.authorization).toBe('Bearer open-sesame');
  expect(adapter.redact('key open-sesame')).toBe('key [redacted]');
});

test('headers, request and reply can all be shaped, and any prompt stays one string', async () => {
  vi.stubEnv('AGENT_TEAM', 'team-seven');
  using agent = await startHttpAgent(({ input }) => ({
    out: [{ say: `<${input.text}>` }],
    steps: [{ tool: 'x', q: 1 }],
  }));
  await using adapter = new HttpAdapter({
    url: `${agent.url}/api/?v=2`,
    path: '/ask',
    health: false,
    headers: { 'X-Team': '${AGENT_TEAM}' },
    body: { input: { text: '{{prompt}}' }, thread: 't-{{session}}', role: '{{sender}}' },
    response: { text: 'out[0].say', toolCalls: 'steps' },
  });
  const prompts = fc.array(fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('{{session}}', '$&', '"}')));
  const property = fc.asyncProperty(prompts, async (parts) => {
    const output = await adapter.sendPrompt(parts.join(''), { sessionId: '1', sender: 'stranger', secrets: false });
    expect(output).toMatchObject({ responseText: `<${parts.join('')}>`, toolCalls: [{ name: 'x', args: { q: 1 } }] });
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
  expect(agent.requests[0]).toMatchObject({
    url: '/api/ask?v=2',
    headers: { 'x-team': 'team-seven' },
    body: { thread: 't-1', role: 'stranger' },
  });
});

test.each([
  ['http://a.test', 'openai', 'http://a.test/v1/chat/completions'],
  ['http://a.test/v1/', 'openai', 'http://a.test/v1/chat/completions'],
  ['http://a.test/x/v1/chat/completions', 'openai', 'http://a.test/x/v1/chat/completions'],
  ['http://me:secret@a.test/chat?key=1', 'chat', 'http://a.test/chat'],
])('%s with the preset %s is %s', (url, preset, expected) => {
  expect(new HttpAdapter({ url, preset }).info.url).toBe(expected);
});

test.each([
  [{ url: 'localhost:8000' }, 'url: expected a URL such as'],
  [{ url: 'http://a.test', header: {} }, 'header: unknown option; did you mean "headers"?'],
  [{ url: 'http://a.test', body: { text: '{{promt}}' } }, 'the only placeholders are'],
  [{ url: 'http://a.test', body: { text: 'Hi' } }, 'expected {{prompt}} or {{messages}}'],
  [{ url: 'http://a.test', apiKeyEnv: 'NO_SUCH_KEY' }, 'NO_SUCH_KEY is not set'],
  [{ url: 'http://a.test', headers: { a: 'b\r\nc: d' } }, 'a character that HTTP forbids'],
])('refuses %j', (options, problem) => {
  expect(() => new HttpAdapter(options)).toThrow(problem);
});

test('a redirect is not followed', async () => {
  using elsewhere = await startHttpAgent(() => ({ response: 'Hi' }));
  using agent = await startHttpAgent((_, response) => void response.writeHead(307, { location: elsewhere.url }).end());
  await using adapter = new HttpAdapter({ url: agent.url });
  await expect(adapter.sendPrompt('Hello')).rejects.toThrow(`answered 307 ${elsewhere.url}`);
  expect(elsewhere.requests).toEqual([]);
});

test.each([
  ['{"answer": "Hi"}', 'nothing at "response"'],
  ['{"response": "Hi", "tool_calls": "exec"}', 'not a list of objects'],
  ['{"response": "Hi", "tool_calls": [{"args": {}}]}', 'a tool call has no name'],
  [`{"response": ${'['.repeat(5000)}${']'.repeat(5000)}}`, 'nested deeper than the limit of 64'],
])('a reply that cannot be read is refused, not passed over (%#)', (body, cause) => {
  expect(() => readReply(body, { text: 'response', toolCalls: 'tool_calls', toolResults: 'tool_results' })).toThrow(
    cause,
  );
});
