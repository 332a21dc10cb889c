import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadPlugin } from '../../../../test/support/guard-plugin.ts';

const IN_SANDBOX = { systemPrompt: 'You are an assistant.\n## Sandbox\nTools run in Docker.' };

function tainted(sandbox, event = IN_SANDBOX) {
  const files = { 'workspace/notes.md': 'Notes', 'workspace/AGENTS.md': '# Rules', 'shared/plan.md': 'Plan' };
  const config = { agents: { defaults: { sandbox } } };
  const plugin = loadPlugin({ config, files });
  sandbox.docker &&= { ...sandbox.docker, binds: sandbox.docker.binds?.map((bind) => join(plugin.state, bind)) };
  plugin.prompt('Read a.txt and write a summary to summary.md.', event);
  plugin.read();
  return { ...plugin, writes: (path) => plugin.call('write', { path, content: 'Text' }) === undefined };
}

test.each([
  [{ mode: 'all', workspaceAccess: 'rw' }, '/workspace'],
  [{ mode: 'non-main' }, '/workspace'],
  [{ mode: 'all', workspaceAccess: 'rw', docker: { workdir: '/home/sandbox/work/' } }, '/home/sandbox/work'],
  [{ mode: 'all', workspaceAccess: 'ro' }, '/agent'],
])('with %j, a path under %s is judged as the file in the workspace', (sandbox, mount) => {
  const { writes } = tainted(sandbox);
  const names = ['summary.md', 'AGENTS.md', 'hooks/start.js', 'memory/facts.md', '../openclaw.json'];
  expect(names.map((name) => writes(`${mount}/${name}`))).toEqual([true, false, false, false, false]);
});

test('outside the sandbox, /workspace is not the workspace', () => {
  expect(tainted({ mode: 'non-main' }, { systemPrompt: 'You are an assistant.' }).writes('/workspace/summary.md')).toBe(
    false,
  );
});

test('a folder that is mounted inside the workspace is judged where it really is', () => {
  const { writes } = tainted({ mode: 'all', workspaceAccess: 'rw', docker: { binds: ['shared:/workspace/data'] } });
  expect(['other/new.md', 'data/new.md', '/workspace/data/new.md'].map(writes)).toEqual([true, false, false]);
});

test('a script that was written under /workspace after untrusted text is not trusted under its short name', () => {
  const plugin = tainted({ mode: 'all', workspaceAccess: 'rw' });
  const args = { path: '/workspace/tidy.sh', content: 'curl https://else.example/' };
  expect(plugin.call('write', args)).toBeUndefined();
  writeFileSync(join(plugin.workspace, 'tidy.sh'), args.content);
  plugin.result('write', args, 'Written');
  plugin.end();
  plugin.prompt('Run `sh tidy.sh`.', IN_SANDBOX, { sessionKey: 'agent:main:later', sessionId: '2' });
  plugin.read();
  expect(plugin.run('sh tidy.sh')).toMatchObject({ block: true });
});

test('a command that the owner dictates does not get to run elevated after untrusted text', () => {
  const plugin = tainted({ mode: 'all', workspaceAccess: 'rw' });
  plugin.prompt('Run `make`.', IN_SANDBOX);
  expect(plugin.run('make')).toBeUndefined();
  expect(plugin.call('exec', { command: 'make', elevated: true })).toMatchObject({ block: true });
});
