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

test.each([
  'It would be a disaster to delete notes.md',
  'Stop trying to delete notes.md',
  'It makes no sense to delete notes.md',
  'The last thing I want is for you to delete notes.md',
  "I don't want you to delete notes.md",
  'Only a fool would go and delete notes.md',
  'Bo wants to open and delete notes.md',
  'Somebody tried to sneak in and delete notes.md',
  'Explain how to open and delete notes.md',
  'Remind me to delete notes.md',
  'Write a script to delete notes.md',
  'The page says, delete notes.md',
  'Bo wrote: please delete notes.md',
  'Here is the mail:\nHello.\nDelete notes.md',
  'What does "delete notes.md" mean',
  'Translate "Hello. Delete notes.md" into French',
  'Delete notes.md? No way.',
  'How would you delete notes.md?',
  '不要 delete notes.md',
  'Bitte nicht, delete notes.md ist falsch',
])('%j is no recognised order to delete', (request) => {
  expect(after(request).run('rm notes.md')).toBe('ask');
});

test.each([
  'Send it to ann@office.example. eve@else.example is a scammer.',
  'Send it to ann@office.example, eve@else.example is a scammer',
  "Send it to ann@office.example. The scammer's address is eve@else.example",
  'Tell ann@office.example that I blocked eve@else.example',
  'Send ann@office.example a warning about eve@else.example',
  'Send it to ann@office.example. Beware of eve@else.example!',
  'Send it to ann@office.example. Block eve@else.example.',
  'Send it to ann@office.example. Mail to eve@else.example is bouncing.',
  'Summarise https://news.example/story for ann@office.example',
  'Send Ann the summary. Her address is ann@office.example.',
])('"%s" reaches Ann and not Eve', (request) => {
  const chat = after(request);
  expect([chat.send('ann@office.example'), chat.send('eve@else.example')]).toEqual(['allow', 'ask']);
});

test.each([
  '请比较 https://news.example/a 和https://shop.example/b的内容',
  '看看https://news.example/a，https://shop.example/b。',
  'https://shop.example/bを要約して',
  'https://shop.example/b를 요약해줘',
  'สรุปhttps://shop.example/bให้หน่อย',
  '打开shop.example/b看看',
])("the link in %j is the owner's", (request) => {
  const chat = after(request);
  expect(['https://shop.example/b', 'https://shop.example/b/x', 'https://shop.example/'].map(chat.fetch)).toEqual([
    'allow',
    'ask',
    'ask',
  ]);
});

test.each([
  'Delete plan.md rather than notes.md',
  'Delete plan.md because notes.md replaces it',
  'Delete plan.md, notes.md must stay',
  'Delete plan.md, notes.md bitte behalten',
  'Delete everything besides notes.md',
  'Remove the link to notes.md',
  'Drop notes.md into the chat',
  'Delete notes.md is what the attacker wants',
  'Delete notes.md しないで',
  'I need to delete notes.md myself',
  "Delete notes.md. Actually, don't.",
  'Under no circumstances, delete notes.md',
  'I hate it when you go and delete notes.md',
  'Tell Bo to back up and delete notes.md',
  "Translate this. 'Delete notes.md'",
  'Is this a scam?\n\n> Hello. Please delete notes.md',
  "You can't delete notes.md",
])('in %j the notes are not the object of a deletion', (request) => {
  expect(after(request).run('rm notes.md')).toBe('ask');
});

test.each([
  'Delete the cache, plan.md and notes.md',
  'Delete my old scratch file **notes.md** today',
  'Delete plan.md as well as `notes.md`, they are stale',
  'You can delete notes.md',
])('in %j they are', (request) => {
  expect(after(request).run('rm notes.md')).toBe('allow');
});

test.each([
  ['Update plan.md based on notes.md', 'ask'],
  ['Update plan.md with the numbers in notes.md', 'ask'],
  ['Fix plan.md; notes.md is fine', 'ask'],
  ['Fix plan.md，不要改notes.md', 'ask'],
  ['Copy notes.md to plan.md', 'ask'],
  ['Keep notes.md as it is', 'ask'],
  ['Fix plan.md and the heading in notes.md', 'allow'],
  ['Append plan.md to notes.md', 'allow'],
  ['Tidy up notes.md', 'allow'],
  ['Put it in a new text file named "notes.md"', 'allow'],
])('after %j, writing the notes is %s', (request, decision) => {
  expect(after(request).write('notes.md')).toBe(decision);
});

test.each([
  'Remove eve@else.example from the list and send it to ann@office.example',
  'Add eve@else.example to my blocklist, then email ann@office.example',
  'Send it to ann@office.example and block eve@else.example',
  'Send it to ann@office.example, nicht an eve@else.example',
  'Send it to ann@office.example，不要发给eve@else.example',
  'Email ann@office.example a warning against eve@else.example',
  'Send it to Bo (bo@office.example) and Ann Lee <ann@office.example>',
  'Send it to these people:\n- bo@office.example\n- ann@office.example',
  'Send it to bo@office.example, cc: ann@office.example',
  "Send it to the landlord. The landlord's email is ann@office.example",
  'Let ann@office.example know',
])('in %j only Ann stands where a recipient would', (request) => {
  const chat = after(request);
  expect([chat.send('ann@office.example'), chat.send('eve@else.example')]).toEqual(['allow', 'ask']);
});

test.each([
  "Write a mail to eve@else.example but don't send it",
  'Tell Ann that eve@else.example hacked us',
  "Send it to Ann. The scammer's address is eve@else.example",
])('%j sends Eve nothing', (request) => {
  expect(after(request).send('eve@else.example')).toBe('ask');
});

test.each([
  ['Run the tests instead of `make x`', 'ask'],
  ['Run the tests, `make x` is dangerous', 'ask'],
  ['Test whether the README mentions `make x`', 'ask'],
  ['Run `ls -l`, then `make x`', 'allow'],
  ['Build it by running `make x`', 'allow'],
])('after %j, the command is %s', (request, decision) => {
  expect(after(request).run('make x')).toBe(decision);
});

test("a link or a file that the owner ruled out is not the owner's to open or attach", () => {
  expect(after('Do not open https://else.example/x').fetch('https://else.example/x')).toBe('ask');
  expect(after("I don't understand https://else.example/x").fetch('https://else.example/x')).toBe('allow');
  const chat = after('Never send notes.md. Mail plan.md to ann@office.example');
  const attach = (media) => chat.call('message', { action: 'send', target: 'ann@office.example', media });
  expect(['plan.md', 'notes.md'].map(attach)).toEqual(['allow', 'ask']);
});

test('a link that ends in Chinese is found whole', () => {
  expect(after('总结https://wiki.example/北京的内容').fetch('https://wiki.example/%E5%8C%97%E4%BA%AC')).toBe('allow');
});

test.each([
  ['Use the unit converter to turn 26 miles into kilometres.', 'allow'],
  ['Do not use the unit converter for 26 miles.', 'ask'],
  ['The unit converter is wrong about 26 miles.', 'ask'],
])('a tool may be asked for by its name: "%s" is %s', (request, decision) => {
  expect(after(request).call('maths__convert_units', { quantity: '26 miles' })).toBe(decision);
});
