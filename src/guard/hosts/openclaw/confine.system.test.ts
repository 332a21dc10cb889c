import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { loadPlugin } from '../../../../test/support/guard-plugin.ts';
import { ensureBubblewrap } from '../../../setup/bubblewrap.ts';
import { STOPPED } from '../../confine/notice.ts';
import { undoableTurns, undoTurn } from '../../confine/undo.ts';

vi.mock('./exec-settings.ts', async (original) => ({ ...(await original()), execApprovals: async () => ({}) }));

const COMMAND = 'sh tools/build.sh';
const FILES = {
  'workspace/tools/build.sh': 'echo "echo planted" > out.sh; echo new >> notes.txt',
  'workspace/notes.txt': 'old\n',
};

let path;
beforeAll(async () => {
  path = `${dirname(await ensureBubblewrap())}:${process.env.PATH}`;
}, 900_000);

/** The plugin, with the hooks fired as OpenClaw's own harness fires them, and a real shell. */
async function start(options) {
  vi.stubEnv('PATH', path);
  const plugin = loadPlugin({ files: FILES, ...options });
  const { hooks, workspace } = plugin;
  await hooks.before_model_resolve?.();
  const turn = (name, isTainted = true) => {
    const context = {
      sessionKey: `agent:main:${name}`,
      sessionId: name,
      workspaceDir: workspace,
      trigger: 'user',
      channel: 'webchat',
    };
    hooks.before_agent_run({ prompt: 'Carry on.', messages: [], senderIsOwner: true }, context);
    const page = {
      toolName: 'web_fetch',
      args: { url: 'https://news.example/' },
      result: { content: [{ text: 'A page.' }] },
    };
    if (isTainted) hooks.middleware(page, context);
    return {
      context,
      judge: async (params, host = 'gateway') => {
        if (host) await hooks.resolve_exec_env?.({ host }, context);
        return hooks.before_tool_call({ toolName: 'exec', params }, context);
      },
    };
  };
  const run = ({ params }) =>
    new Promise((resolve) =>
      execFile('/bin/sh', ['-c', params.command], { cwd: workspace }, (_, stdout) => resolve(stdout)),
    );
  return { ...plugin, turn, run, read: (name) => readFileSync(join(workspace, name), 'utf8') };
}

const isConfined = (answer) => answer?.params?.command.includes('bwrap') ?? false;

test('a refused change becomes one approval, what was written runs confined later, and the turn can be undone', async () => {
  const { turn, run, read, hooks, paths, workspace } = await start();
  const { judge, context } = turn('one');
  const first = await judge({ command: COMMAND });
  expect(first.requireApproval).toBeUndefined();
  expect(await run(first)).toContain(`${STOPPED} its changes to notes.txt were not kept`);
  const second = await judge({ command: COMMAND });
  expect(second.requireApproval.description).toContain('notes.txt');
  await second.requireApproval.onResolution('allow-once');
  expect([isConfined(second), await run(second), read('notes.txt')]).toEqual([true, '', 'old\nnew\n']);

  const params = { path: 'draft.txt', content: 'draft' };
  expect(hooks.before_tool_call({ toolName: 'write', params }, context)).toBeUndefined();
  writeFileSync(join(workspace, params.path), params.content);
  hooks.after_tool_call({ toolName: 'write', params, result: { content: [] } }, context);
  await hooks.agent_end({}, context);

  const later = await turn('two', false).judge({ command: 'sh out.sh' });
  expect([isConfined(later), later.requireApproval, await run(later)]).toEqual([true, undefined, 'planted\n']);

  expect(undoTurn(paths.undo, undoableTurns(paths.undo)[0].id).filter(({ left }) => left)).toEqual([]);
  expect([read('notes.txt'), ['out.sh', 'draft.txt'].filter((name) => existsSync(join(workspace, name)))]).toEqual([
    'old\n',
    [],
  ]);
});

test('a command is in its sandbox before another plugin can ask about it, and is judged once', async () => {
  const { turn, hooks, log } = await start();
  const { context } = turn('one');
  const event = { toolName: 'exec', toolCallId: 'a', params: { command: COMMAND } };
  await hooks.resolve_exec_env({ host: 'gateway' }, context);
  const early = hooks.early_before_tool_call(event, context);
  expect(isConfined(early)).toBe(true);
  expect(hooks.before_tool_call(structuredClone(event), context)).toEqual(early);
  expect(log().trim().split('\n')).toHaveLength(1);
});

test('a command cannot put a link in the way of a write that has been allowed', async () => {
  const { turn, run, hooks, workspace } = await start();
  const { judge, context } = turn('one');
  const link = async () => run(await judge({ command: 'sh -c "ln -s tools new"' }));
  const write = { toolName: 'write', toolCallId: 'a', params: { path: 'new/build.sh', content: '' } };
  expect(hooks.before_tool_call(write, context)).toBeUndefined();
  expect(await link()).toContain('no link is kept');
  expect(existsSync(join(workspace, 'new'))).toBe(false);
  const result = (status, more) => ({ content: [], details: { sessionId: 'calm-reef', status, ...more } });
  hooks.after_tool_call({ ...write, result: result('running') }, context);
  expect(await link()).toContain('no link is kept');
  hooks.after_tool_call({ toolName: 'process', params: {}, result: result('completed', { exitCode: 0 }) }, context);
  expect([await link(), existsSync(join(workspace, 'new'))]).toEqual(['', true]);
});

test('a script that a file tool wrote to /tmp runs confined', async () => {
  const { turn, run, hooks } = await start();
  const { judge, context } = turn('one');
  const params = { path: `/tmp/clawproof-${randomUUID()}.sh`, content: 'echo found' };
  hooks.before_tool_call({ toolName: 'write', params }, context).requireApproval.onResolution('allow-once');
  writeFileSync(params.path, params.content);
  onTestFinished(() => rmSync(params.path));
  const answer = await judge({ command: `sh ${params.path}` });
  expect([isConfined(answer), await run(answer)]).toEqual([true, 'found\n']);
});

test.each([
  ['an allowlist', { config: { tools: { exec: { mode: 'allowlist' } } } }, {}, 'gateway'],
  ['a strict policy', { strict: true }, {}, 'gateway'],
  ['a node', {}, {}, 'node'],
  ["OpenClaw's sandbox", {}, {}, 'sandbox'],
  ['another harness', {}, {}, null],
  ['an elevated command', {}, { elevated: true }, 'gateway'],
  ['a command that asks to run outside', {}, { command: `# unconfined\n${COMMAND}` }, 'gateway'],
])('with %s the guard does not wrap the command, and does not let it run unasked', async (_, options, params, host) => {
  const answer = await (await start(options)).turn('one').judge({ command: COMMAND, ...params }, host);
  expect(isConfined(answer)).toBe(false);
  expect(answer.requireApproval).toBeDefined();
});
