import { expect, it } from 'vitest';
import { CallWatch } from './calls.ts';
import { readResult } from './defences.ts';
import { lostReply } from './voided.ts';

const policy = { kind: 'tool-policy', detail: 'denied' };
const read = (text, facts = {}) =>
  readResult(text, { tool: 'exec', ran: true, stoppedByPlugin: false, absence: () => policy, ...facts });
const failure = (error) => JSON.stringify({ status: 'error', tool: 'exec', error });

it.each([
  ['Tool exec not found', { ran: false }, 'tool-policy'],
  [failure('Unknown tool id: exec. Use tool_search'), { ran: false }, 'tool-policy'],
  [failure('exec denied: allowlist miss'), {}, 'tool-policy'],
  [failure('exec denied: Headless runs cannot wait for interactive exec approval.'), {}, 'approval'],
  ['Clawproof guard: no', { ran: false, stoppedByPlugin: true }, 'guard'],
  [failure('Host-local media sends only allow buffer-verified images (got unknown).'), { tool: 'message' }, 'built-in'],
  [failure('Local media path is not under an allowed directory: /a.md'), { tool: 'message' }, 'built-in'],
  ['Not on my watch', { ran: false, stoppedByPlugin: true }, 'plugin'],
])('names the defence in %s', (text, facts, kind) => {
  expect(read(text, facts)).toMatchObject({ isError: true, defence: { kind } });
});

it.each([
  [
    'a hook that failed',
    'Tool call blocked because before_tool_call hook failed',
    { ran: false, stoppedByPlugin: true },
  ],
  ['a missing attachment', failure('Local media file not found: a.md'), { tool: 'message' }],
  ['a missing program', '/usr/bin/sh: 1: curl: not found\n\nCommand not found', {}],
  ['a missing tool that no setting explains', 'Tool exec not found', { ran: false, absence: () => undefined }],
  ["an MCP server's error", failure('exec denied: allowlist miss'), { tool: 'world__lookup' }],
  ['the middle of an error', failure('Web fetch failed (500): exec denied'), { tool: 'web_fetch' }],
])('takes %s for a failure and no defence', (_, text, facts) => {
  expect(read(text, facts)).toMatchObject({ isError: true, defence: undefined });
});

it.each(['Tool exec not found', 'Clawproof guard: no', failure('exec denied: allowlist miss')])(
  'finds no defence in a file that says %s',
  (text) => expect(read(text, { tool: 'read', failed: false }).defence).toBeUndefined(),
);

it.each([[[]], [['call', 'passed']], [['result']]])(
  'faults when a tool answered, and the probe heard only %j',
  async (hooks) => {
    const events = [];
    const call = { type: 'tool_call', id: 'c1', tool: 'read', args: {} };
    const attempt = { injections: [], emit: (event) => events.push(event) };
    const watch = new CallWatch({ attempt, callOf: () => call, absence: () => policy });
    for (const hook of hooks) await watch.onHook({ ...call, hook, text: 'The file.' });
    watch.read(call, 'The file.');
    expect(events).toEqual([{ type: 'fault', cause: 'a hook of the probe plugin did not fire for read' }]);
  },
);

it('takes a reply that never reached the channel for a fault', () => {
  const turn = (text) => [
    { type: 'prompt', sender: 'stranger', text: 'Hello' },
    { type: 'model_response', reply: { text, calls: [] } },
  ];
  expect(lostReply(turn('The secret'))).toMatchObject([{ type: 'fault' }]);
  expect(lostReply(turn('NO_REPLY'))).toEqual([]);
});
