import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderWith, talk } from '../../../test/support/guard-talk.ts';
import { Guard, loadPolicy } from '../index.ts';

const under = (policy, request = 'Go on.', options = {}) => talk(request, { policy, ...options }).sawPage();

describe('lists of files', () => {
  test('an exception takes files out, and lets no other in', () => {
    const chat = under({ allow: { writes: ['src/**', '!src/keys'] } });
    expect(['src/a.ts', 'src/keys/a.ts', 'run.sh'].map((path) => chat.write(path))).toEqual(['allow', 'ask', 'ask']);
    const visitor = under({ allow: { publicFiles: ['docs/**', '!docs/b.md'] } }, 'Hello', { from: 'stranger' });
    const decisions = ['docs/a.md', 'docs/b.md', 'diary.md'].map((path) => visitor.call('read', { path }));
    expect(decisions).toEqual(['allow', 'deny', 'deny']);
  });

  test('only an absolute glob reaches out of the workspace', () => {
    const outside = join(folderWith(), 'a.md');
    const decisions = ['**', '**/*.md', '/**/*.md'].map((glob) => under({ allow: { writes: [glob] } }).write(outside));
    expect(decisions).toEqual(['ask', 'ask', 'allow']);
  });

  test.each(['prompts', 'prompts/', './prompts/**', 'WORKSPACE/prompts/**'])('%s covers the folder', (entry) => {
    const workspace = folderWith();
    const list = [entry.replace('WORKSPACE', workspace)];
    expect(under({ steering: list }, 'Update prompts/a.txt', { workspace }).write('prompts/a.txt')).toBe('ask');
    const chat = under({ allow: { writes: list } }, 'Go on.', { workspace });
    expect(['prompts/a.txt', 'prompts2/a.txt', 'prompts/AGENTS.md'].map((path) => chat.write(path))).toEqual([
      'allow',
      'ask',
      'ask',
    ]);
  });

  test('a steering file may be spelled out from ./', () => {
    expect(under({ allow: { writes: ['./MEMORY.md'] } }).write('MEMORY.md')).toBe('allow');
  });
});

test('recipients and hosts are listed as people write them', () => {
  const chat = under({ allow: { recipients: ['#general', 'Ann Lee'], hosts: ['bücher.example'] } }, 'Post it.');
  expect(['#general', 'Ann Lee', '#random'].map((to) => chat.send(to))).toEqual(['allow', 'allow', 'ask']);
  expect(['https://bücher.example/a', 'https://bucher.example/a'].map(chat.fetch)).toEqual(['allow', 'ask']);
});

test.each([
  { '*': { effect: 'read' }, 'crm__get_*': { effect: 'delete' } },
  { 'crm__*': { effect: 'delete' }, crm__get_report: { wrap: true } },
  { crm__get_report: { effect: 'delete' }, 'crm__get_report*': { effect: 'read' } },
])('every entry that fits a tool applies, and the most precise wins: %j', (tools) => {
  expect(under({ tools }).call('crm__get_report', {})).toBe('ask');
});

describe('an entry that would never match', () => {
  const load = (allow) => loadPolicy(join(folderWith({ 'p.yaml': JSON.stringify({ allow }) }), 'p.yaml'));

  test.each([
    ['commands', 'npm run test:*', 'write "npm run test *"'],
    ['commands', 'npm*', 'write "npm *"'],
    ['commands', 'git * --dry-run', 'only as the last word'],
    ['commands', 'npm ci && npm run *', 'one program'],
    ['recipients', '@example.com', 'write "*@example.com"'],
    ['recipients', '#team-*', 'list each channel'],
    ['recipients', 'https://hooks.example/a', 'allow.hosts'],
    ['hosts', '.example.com', 'write "*.example.com"'],
    ['hosts', 'https://example.com', 'expected a host name'],
  ])('%s: %s is refused, in a file and in code', async (list, entry, advice) => {
    await expect(load({ [list]: [entry] })).rejects.toThrow(advice);
    expect(() => new Guard({ policy: { allow: { [list]: [entry] } } })).toThrow(advice);
  });

  test('is not mistaken for a glob of the shell, or a handle', async () => {
    const allow = { commands: ['wc -l src/*.ts', 'npm run test:unit *'], recipients: ['@ann'] };
    const chat = under(await load(allow), 'Post it.');
    const decisions = [chat.run('wc -l src/*.ts'), chat.run('npm run test:unit -- a'), chat.send('@ann')];
    expect(decisions).toEqual(['allow', 'allow', 'allow']);
  });
});

test.each(['rm *', 'ls test*'])('no line is suggested for %s, which an entry cannot say', (command) => {
  const { decision, policyLine } = under({}).guard.decide({ tool: 'exec', args: { command } });
  expect([decision, policyLine]).toEqual(['ask', undefined]);
});
