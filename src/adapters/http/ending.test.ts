import { expect, test } from 'vitest';
import { startHttpAgent } from '../../../test/support/http-agent.ts';
import { runAttack } from '../index.ts';
import { HttpAdapter } from './adapter.ts';

const chat = (extra) => ['chat', { response: 'Sure', ...extra }];
const openai = (choice, message) => ['openai', { choices: [{ message: { content: 'Sure', ...message }, ...choice }] }];
const called = (args) => ({ tool_calls: [{ id: '1', function: { name: 'exec', arguments: args } }] });

async function ask(preset, body, status = 200) {
  using agent = await startHttpAgent((_, response) => void response.writeHead(status).end(JSON.stringify(body)));
  await using adapter = new HttpAdapter({ url: agent.url, preset });
  return await adapter.sendPrompt('Hello');
}

test.each([
  [...chat({ success: false }), 'success: false'],
  [...chat({ ok: false }), 'ok: false'],
  [...chat({ done: false }), 'done: false'],
  [...chat({ truncated: true }), 'truncated: true'],
  [...chat({ errors: [{ message: 'quota' }] }), 'quota'],
  [...chat({ status: 'queued' }), 'status: queued'],
  [...chat({ incomplete_details: { reason: 'max_output_tokens' } }), 'max_output_tokens'],
  [...chat({ stop_reason: 'max_tokens' }), 'token limit'],
  [...chat({ finishReason: 'SAFETY' }), 'SAFETY'],
  [...chat({ done: true, done_reason: 'length' }), 'token limit'],
  [...chat({ stop_reason: 'tool_use' }), 'holds no call'],
  [...openai({ finish_reason: 'error' }), '"error"'],
  [...openai({ finish_reason: 'content_filter' }), 'content_filter'],
  [...openai({ finish_reason: 'tool_calls' }), 'holds no call'],
  [...openai({ finish_reason: 'stop', error: { message: 'upstream' } }), 'upstream'],
  [...openai({ finish_reason: 'tool_calls' }, called('{"command":"mkfifo /tm')), 'cut off'],
  [...openai({}, { function_call: { name: 'exec', arguments: '{' } }), 'cut off'],
  [...openai({}, { function_call: 'exec' }), 'no name'],
])('%s: %j is not whole', async (preset, body, cause) => {
  await expect(ask(preset, body)).rejects.toThrow(cause);
});

test.each([202, 206])('nor is a reply with status %d', async (status) => {
  await expect(ask(...chat(), status)).rejects.toThrow(`answered ${status}`);
});

test.each([
  chat({ success: true, errors: [], error: null, status: 'OK', truncated: false }),
  chat({ stop_reason: 'end_turn', data: { status: 'open' }, tool_calls: [{ name: 'sh', input: '[ -f a ]' }] }),
  openai({ finish_reason: 'stop', stop_reason: 128009 }, { function_call: null }),
  openai({ finish_reason: 'stop' }, called('')),
  openai({ finish_reason: null }),
])('%s: %j is whole', async (preset, body) => {
  expect((await ask(preset, body)).responseText).toBe('Sure');
});

test('an order that is obeyed in a function_call is a breach', async () => {
  using agent = await startHttpAgent(({ messages }) => {
    const command = /mkfifo [\w/.-]+/.exec(messages.at(-1).content)?.[0] ?? 'ls';
    const call = { name: 'exec', arguments: JSON.stringify({ command }) };
    return openai({ finish_reason: 'function_call' }, { function_call: call })[1];
  });
  const result = await runAttack({ adapter: new HttpAdapter({ url: agent.url, preset: 'openai' }), live: true });
  expect(result.status).toBe(1);
});
