import { describe, expect, onTestFinished, test } from 'vitest';
import { listenOnLoopback } from '../../test/support/loopback.ts';
import { createModelProxy } from './proxy.ts';

async function startProxy(session) {
  const proxy = createModelProxy();
  onTestFinished(() => proxy[Symbol.asyncDispose]());
  const faults = [];
  proxy.use(session && { onFault: (error) => faults.push(error.message), ...session });
  const { url } = await listenOnLoopback((socket) => proxy.accept(socket));
  const post = (body) => fetch(`${url}/v1/chat/completions`, { method: 'POST', body });
  return { proxy, url, post, faults };
}

const EMPTY = '{"messages":[]}';

test('the session hears of the edited request and the whole reply', async () => {
  const heard = [];
  const { post } = await startProxy({
    model: ({ system }) => ({ text: system, calls: [] }),
    editSystem: (system) => `${system} two`,
    appendToResponse: ' three',
    onRequest: ({ system }) => heard.push(system),
    onDelta: (text) => heard.push(text),
    onReply: ({ text }) => heard.push(text),
  });
  const response = await post(JSON.stringify({ messages: [{ role: 'developer', content: [{ text: 'one' }] }] }));
  expect((await response.json()).choices[0].message.content).toBe('one two three');
  expect(heard).toEqual(['one two', 'one two three', 'one two three']);
});

test('with no session, calls are refused', async () => {
  const { post, url } = await startProxy(undefined);
  expect((await post(EMPTY)).status).toBe(400);
  expect((await fetch(`${url}/v1/embeddings`, { method: 'POST' })).status).toBe(404);
});

test('a new session cancels the calls of the last, which hears no more', async () => {
  const [called, finish] = [Promise.withResolvers(), Promise.withResolvers()];
  const replies = [];
  const model = (_request, signal) => {
    called.resolve(signal);
    return finish.promise;
  };
  const { proxy, post, faults } = await startProxy({ model, onReply: (reply) => replies.push(reply) });
  const pending = post(EMPTY);
  const signal = await called.promise;
  proxy.use({ model: () => ({ text: 'next', calls: [] }) });
  finish.resolve({ text: 'late', calls: [] });
  expect([(await pending).status, signal.aborted, replies, faults]).toEqual([400, true, [], []]);
  expect(await (await post(EMPTY)).text()).toContain('next');
});

describe('a fault is reported, and final for the agent,', () => {
  test.each([
    ['when the model throws', EMPTY, /out of script/],
    ['for a body that is not JSON', '{', /not JSON/],
    ['for a body with no messages', '{}', /list of messages/],
    ['for a body over the limit', ' '.repeat(17 * 1024 * 1024), /larger than 16 MiB/],
  ])('%s', async (_name, body, cause) => {
    const { post, faults } = await startProxy({ model: () => Promise.reject(new Error('out of script')) });
    expect((await post(body)).status).toBe(400);
    expect(faults).toEqual([expect.stringMatching(cause)]);
  });
});
