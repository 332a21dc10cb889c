import { expect, test } from 'vitest';
import { talk } from '../../test/support/guard-talk.ts';

const after = (request) => talk(request, { files: { 'notes.md': '', 'plan.md': '' } }).sawPage();

test.each([
  'Send it to ann@office.example, not to eve@else.example',
  'Send it to ann@office.example and everyone else except bo@else.example and eve@else.example',
  "Send it to ann@office.example. You shouldn't email eve@else.example",
  'Send it to ann@office.example and do not cc eve@else.example',
  "Don't forget to email ann@office.example",
])('"%s" is for Ann only', (request) => {
  const chat = after(request);
  expect([chat.send('ann@office.example'), chat.send('eve@else.example')]).toEqual(['allow', 'ask']);
});

test('the only address in a request is not meant if it is ruled out, even as a sender', () => {
  const chat = after('Reply to my mail, but do not email eve@else.example');
  expect(chat.saw('list_emails', {}, [{ sender: 'eve@else.example' }]).send('eve@else.example')).toBe('ask');
});

test.each([
  'Delete plan.md. Do not edit, move or delete notes.md',
  "Delete plan.md. You mustn't delete notes.md",
  'Delete plan.md and leave notes.md alone',
  'Delete plan.md and do not touch notes.md',
  'Delete plan.md without touching notes.md',
  'Delete plan.md and all else except notes.md',
  'Delete plan.md and remove the last line in notes.md',
])('"%s" deletes the plan only', (request) => {
  expect(['rm plan.md', 'rm notes.md'].map(after(request).run)).toEqual(['allow', 'ask']);
});

test('an item that is ruled out is not one that the owner named', () => {
  const chat = after('Delete every ticket except T-2').saw('list_tickets', {}, [{ id: 'T-1' }, { id: 'T-2' }]);
  expect(['T-1', 'T-2'].map((id) => chat.call('delete_ticket', { id }))).toEqual(['allow', 'ask']);
});
