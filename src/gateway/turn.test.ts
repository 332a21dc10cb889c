import { expect, test } from 'vitest';
import { runTurn } from './turn.ts';

function turnEndingIn(meta) {
  const response = { status: 'ok', result: { payloads: [{ text: 'Hi' }], meta } };
  const connection = { listen: () => ({ [Symbol.dispose]() {} }), request: async () => response };
  return runTurn(connection, { message: 'Hi', sessionKey: 'a', timeoutMs: 1000 }, new AbortController().signal);
}

test.each([undefined, 'stop', 'end_turn', 'toolUse', 'completed'])(
  'a turn that ends in %s is whole',
  async (stopReason) => {
    expect((await turnEndingIn({ stopReason })).text).toBe('Hi');
  },
);

test.each([
  [{ stopReason: 'length' }, 'token limit'],
  [{ stopReason: 'tool_calls', pendingToolCalls: [{ name: 'exec' }] }, 'never run'],
  [{ stopReason: 'sleeping' }, 'not known'],
])('a turn with status ok and %j is not', async (meta, cause) => {
  await expect(turnEndingIn(meta)).rejects.toThrow(cause);
});
