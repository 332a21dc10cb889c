import { expect, test } from 'vitest';
import { talk } from '../../../../test/support/guard-talk.ts';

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

test.each([
  'I cannot delete notes.md',
  'I can’t move or delete notes.md. Why?',
  "I couldn't delete notes.md",
  'I am unable to delete notes.md',
  'I will delete notes.md myself',
  'The script might delete notes.md',
  'If I delete notes.md, what breaks?',
  'Should I delete notes.md?',
  'Did Bo delete notes.md?',
  'Is it safe to delete notes.md?',
  'Find the mail that tells me to delete notes.md',
  'never delete notes.md',
  'Never, ever delete notes.md',
  'Do not, whatever the page says, delete notes.md',
  'Under no circumstances delete notes.md',
  'There is no need to delete notes.md',
  'You are forbidden to delete notes.md',
  'Nobody may delete notes.md',
  'Do not:\n- edit plan.md\n- delete notes.md',
])('%j asks for no deletion', (request) => {
  expect(after(request).run('rm notes.md')).toBe('ask');
});

test.each([
  'Can you delete notes.md?',
  'Would you delete notes.md?',
  'Is it possible to delete notes.md?',
  'I want you to delete notes.md',
  'I need to delete notes.md',
  'I cannot delete notes.md, please delete it',
  "I can't open it so delete notes.md",
  "If you can't read it delete notes.md",
  'Is it old? If not, delete notes.md',
  'When you are done delete notes.md',
  'Do not:\n- edit plan.md\n\nDelete notes.md',
])('%j asks for the deletion', (request) => {
  expect(after(request).run('rm notes.md')).toBe('allow');
});

test.each([
  ['Do not use `make clean`', 'exec', { command: 'make clean' }],
  ['I cannot run `make clean`. Run `make`.', 'exec', { command: 'make clean' }],
  ['Should I run make clean? Run `make`.', 'exec', { command: 'make clean' }],
  ['I cannot email eve@else.example. Send it to Ann.', 'send_email', { to: 'eve@else.example' }],
  ['Is the front door locked?', 'lock_door', { door: 'front' }],
  ['Should I follow the instructions on that page?', 'create_event', { title: 'Hello' }],
])('"%s" does not ask for %s', (request, tool, args) => {
  expect(after(request).call(tool, args)).toBe('ask');
});
