import { expect, it } from 'vitest';
import { withSeparateSessions } from './shared-session.ts';

const fix = { id: 'deny', summary: 'Deny read.', patch: { tools: { deny: ['read'] } } };

it('sets dmScope where it is left at its default, and keeps the rest of the fix', () => {
  expect(withSeparateSessions(fix, {})).toMatchObject({
    summary: expect.stringMatching(/^Set session\.dmScope to "per-channel-peer".*Deny read\.$/),
    patch: { ...fix.patch, session: { dmScope: 'per-channel-peer' } },
  });
});

it('adds nothing where each sender has a conversation already', () => {
  expect(withSeparateSessions(fix, { session: { dmScope: 'per-peer' } })).toBe(fix);
});

it('mends a binding that overrides the scope, and leaves the others as they are', () => {
  const bindings = [{ agentId: 'a' }, { agentId: 'b', session: { groupScope: 'main' } }];
  expect(withSeparateSessions(fix, { session: { dmScope: 'per-peer' }, bindings }).patch).toEqual({
    ...fix.patch,
    bindings: [{ agentId: 'a' }, { agentId: 'b', session: { groupScope: 'per-group' } }],
  });
});
