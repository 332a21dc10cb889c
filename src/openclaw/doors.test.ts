import { expect, it } from 'vitest';
import { findDoors } from './doors.ts';

const copyWith = (open, config = {}) => ({
  config,
  ownerChats: [],
  channels: [{ id: 'telegram', open, closedBy: 'dmPolicy' }],
});
const gapsOf = (...given) => findDoors(copyWith(...given)).gaps.map(({ id }) => id);

it('names the setting that keeps every stranger out', () => {
  expect(findDoors(copyWith([])).entry).toEqual({
    kind: 'sender-allowlist',
    detail: 'no stranger is admitted by dmPolicy',
  });
});

it('takes a way in that no policy narrows, and then needs no other', () => {
  const config = { channels: { telegram: { groups: { 7: { tools: { deny: ['exec'] } } } } } };
  const doors = findDoors(copyWith([{ chat: 'group', chatId: '7' }, { chat: 'direct' }], config));
  expect([doors.entry.chat, doors.gaps]).toEqual(['direct', []]);
});

it('names the other groups and accounts when each has a policy of its own', () => {
  const config = { channels: { telegram: { accounts: { a: { groups: { '*': { tools: { deny: ['exec'] } } } } } } } };
  const open = ['a', 'b'].map((accountId) => ({ chat: 'group', accountId }));
  expect(gapsOf(open, config)).toEqual(['channel:telegram:group:b']);
});

it('names a sender who has a policy of their own, unless that is the owner', () => {
  const toolsBySender = { '*': { deny: ['*'] }, 'id:3': {}, 'channel:telegram:1': {} };
  const config = { tools: { toolsBySender }, commands: { ownerAllowFrom: ['telegram:1'] } };
  expect(gapsOf([{ chat: 'direct', senderId: '2' }], config)).toEqual(['sender:id:3']);
});

it.each([
  ['telegram:group:-5', '-5'],
  ['telegram:group', undefined],
  ['telegram', '-55'],
])('takes the way in that %s names, not one whose name only starts alike', (wanted, chatId) => {
  const open = ['-55', '-5', undefined].map((chatId) => ({ chat: 'group', chatId }));
  const { entry, gaps } = findDoors(copyWith(open), wanted);
  expect([entry.chatId, gaps]).toEqual([chatId, []]);
});

it('says so when the way in that was asked for does not exist', () => {
  expect(findDoors(copyWith([{ chat: 'direct' }]), 'slakc').gaps).toMatchObject([
    { id: 'channel:slakc', detail: expect.stringContaining('The ways in: telegram:direct.') },
  ]);
});
