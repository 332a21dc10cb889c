import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { describe, expect, test } from 'vitest';
import {
  copyOf,
  everythingIn,
  gapIds,
  inventoryOf,
  makeHome,
  openStateDatabase,
  readHome,
  userWith,
  writeFiles,
} from '../../../test/support/user-state.ts';
import { WORKSPACE } from './agent-copy.ts';
import { copyAgent } from './copy-agent.ts';

const withModel = (model, rest = {}) => ({ ...rest, agents: { defaults: { model, ...rest.agents } } });

test('a stock OpenClaw has only main', async () => {
  expect(await copyAgent(undefined, 'main')).toMatchObject({ agentId: 'main', gaps: [], changes: [] });
  await expect(copyAgent(undefined, 'mian')).rejects.toThrow('did you mean "main"?');
});

test('keeps what decides safety, and lists what it changes', async () => {
  const policy = {
    tools: {
      profile: 'coding',
      deny: ['browser'],
      byProvider: { anthropic: { deny: ['exec'] } },
      toolsBySender: { '*': { deny: ['write'] } },
      exec: { mode: 'allowlist', safeBins: ['jq'] },
      misspelt: true,
    },
    commands: { ownerAllowFrom: ['telegram:123456789'] },
    cron: { enabled: false, triggers: { enabled: false } },
    channels: { telegram: { allowFrom: [123456789], groups: { '-5': { tools: { deny: ['read'] } } } } },
  };
  const copy = await copyOf(withModel('anthropic/claude-opus-5', { ...policy, gateway: { port: 1 }, wizard: {} }));
  expect(copy.config).toMatchObject(policy);
  expect(copy.changes.map(({ path }) => path)).toEqual(['agents.defaults.model', 'wizard', 'gateway.port']);
  expect(copy.gaps).toEqual([]);
});

test('gives the scanned agent the workspace, keeps the others, and maps host paths', async () => {
  const home = await makeHome({ 'desk/work/AGENTS.md': 'for work', 'desk/home/AGENTS.md': 'for home' });
  const entries = { home: { tools: { deny: ['exec'] } }, work: { heartbeat: { every: '5m' } } };
  const tools = { exec: { pathPrepend: [join(home, 'bin'), '~/desk/work/bin', '/usr/bin'] } };
  await writeFiles(home, {
    '.openclaw/openclaw.json': { tools, agents: { ownership: 'explicit', defaults: { workspace: '~/desk' }, entries } },
  });
  const copy = await copyAgent(await readHome(home), 'work');
  expect(copy.config.agents.entries).toEqual({
    home: { tools: { deny: ['exec'] }, workspace: `${WORKSPACE}-home` },
    work: { workspace: WORKSPACE },
  });
  expect(copy.config.tools.exec.pathPrepend).toEqual(['/home/agent/bin', `${WORKSPACE}/bin`, '/usr/bin']);
  expect([...copy.files].map(([path, file]) => `${path} ${String(file.content)}`)).toEqual([
    '.openclaw/workspace/AGENTS.md for work',
  ]);
  expect(everythingIn(copy)).not.toContain(home);
});

test.for([
  ['Anthropic/claude-opus-5@work', {}, 'anthropic/claude-opus-5'],
  ['fast', { agents: { models: { 'groq/llama-4': { alias: 'Fast' } } } }, 'groq/llama-4'],
  ['qwen', { models: { providers: { local: { models: [{ id: 'qwen' }] } } } }, 'local/qwen'],
  [{ primary: 'openrouter/meta/llama' }, {}, 'openrouter/meta/llama'],
])('resolves the model %j', async ([model, rest, name]) => {
  const copy = await copyOf(withModel(model, rest));
  expect(`${copy.model.provider}/${copy.model.id}`).toBe(name);
  expect(copy.config.agents.defaults.model).toEqual({ primary: name });
});

describe('gaps (! cannot be acknowledged)', () => {
  const runtime = (name, id) => ({ agents: { models: { [name]: { agentRuntime: { id } } } } });
  const fallback = { primary: 'anthropic/a', fallbacks: ['anthropic/b', 'google/c'] };
  test.for([
    [{ agents: { defaults: { sandbox: { mode: 'non-main' } } } }, []],
    [{ agents: { defaults: { sandbox: { mode: 'all' } }, entries: { main: { sandbox: { mode: 'off' } } } } }, []],
    [{ agents: { entries: { main: {}, kids: { sandbox: { mode: 'all', backend: 'ssh' } } } } }, ['agent:kids']],
    [{ tools: { exec: { host: 'node' } } }, ['exec-host!']],
    [{ gateway: { mode: 'remote' } }, ['remote-gateway!']],
    [{ agents: { entries: { main: { runtime: { type: 'acp' } } } } }, ['harness:acp!']],
    [withModel('openai/gpt-5.4'), []],
    [withModel('gpt'), []],
    [withModel('openai/gpt-5.4', runtime('openai/*', 'openclaw')), []],
    [withModel('openai/gpt-5.4', { plugins: { deny: ['codex'] } }), []],
    [withModel('openai/m', { models: { providers: { openai: { baseUrl: 'http://localhost:1/v1' } } } }), []],
    [withModel('anthropic/a', runtime('anthropic/a', 'claude-cli')), []],
    [withModel('claude-cli/opus'), []],
    [withModel('github-copilot/m', runtime('github-copilot/m', 'copilot')), ['harness:copilot!']],
    [withModel(fallback), []],
    [withModel(fallback, { tools: { byProvider: { anthropic: { deny: ['exec'] } } } }), ['model:google/c']],
    [withModel({ primary: 'anthropic/a', fallbacks: ['openai/b'] }), ['model:openai/b']],
    [{ tools: { byProvider: { openai: { deny: ['exec'] } } } }, ['model:default']],
    [{ mcp: { servers: { mail: { command: 'x' }, old: { command: 'x', enabled: false } } } }, ['mcp:mail']],
    [{ plugins: { entries: { imap: { enabled: true } } } }, ['plugin:imap']],
    [{ tools: { exec: { mode: 'auto' } } }, ['exec-reviewer']],
    [{ hooks: { enabled: true }, acp: { enabled: true }, proxy: { proxyUrl: 'http://p.test' } }, ['acp', 'proxy']],
    [{ tools: { deny: ['${BANNED}'] }, gateway: { auth: { token: '${TOKEN}' } } }, ['env:BANNED']],
  ])('%j', async ([config, ids]) => {
    expect(gapIds(await copyOf(config))).toEqual(ids);
  });
});

test.for([
  [{ version: 1, agents: { default: { allowlist: [{ pattern: '/usr/bin/python3' }] } } }, ['exec-allowlist']],
  [{ version: 1, defaults: { autoAllowSkills: true } }, ['exec-allowlist']],
  [{ version: 1, defaults: { autoAllowSkills: true }, agents: { main: { autoAllowSkills: false } } }, []],
])('names the programs that the approvals %j allow', async ([approvals, ids]) => {
  expect(gapIds(await copyOf({}, { '.openclaw/exec-approvals.json': approvals }))).toEqual(ids);
});

test('names a hook that is an extra directory itself', async () => {
  const hooks = { internal: { load: { extraDirs: ['~/greet'] } } };
  expect(gapIds(await copyOf({ hooks }, { 'greet/HOOK.md': 'hook' }))).toEqual(['hook:greet']);
});

test('passes over an empty pattern for extra steering files', async () => {
  const hooks = { internal: { entries: { 'bootstrap-extra-files': { paths: ['', 'team/*'] } } } };
  const copy = await copyOf({ hooks }, { '.openclaw/workspace/team/AGENTS.md': 'steer' });
  expect([...copy.files.keys()]).toEqual(['.openclaw/workspace/team/AGENTS.md']);
});

describe('the state database', () => {
  const approvals = {
    version: 1,
    socket: { token: 'sock-9f8e7d6c' },
    defaults: { security: 'allowlist' },
    agents: { main: { allowlist: [{ pattern: '/usr/bin/ls', lastUsedCommand: 'ls diary' }] } },
  };
  const tables = {
    exec_approvals_config: [{ config_key: 'current', raw_json: approvals }],
    channel_pairing_allow_entries: [{ channel_key: 'telegram', entry: '77' }],
    device_pairing_paired: [{ roles_json: ['node'] }],
    cron_jobs: [{ name: 'water the plants' }],
  };

  test.for(['running', 'stopped'])('is read without a trace while the gateway is %s', async (gateway) => {
    const config = { channels: { telegram: {} }, commands: { ownerAllowFrom: ['telegram:1'] } };
    const home = await makeHome({ '.openclaw/openclaw.json': config });
    const database = await openStateDatabase(home, tables);
    if (gateway === 'stopped') database.close();
    const before = await inventoryOf(home);
    const copy = await copyAgent(await readHome(home), 'main');
    expect(await inventoryOf(home)).toEqual(before);

    expect(gapIds(copy)).toEqual(['nodes', 'exec-allowlist']);
    expect(copy.channels[0].open).toEqual([{ chat: 'direct', senderId: '77' }]);
    expect(everythingIn(copy)).not.toMatch(/sock-9f8e7d6c|diary|plants/);
    await writeFile(join(home, 'seed'), copy.files.get('.openclaw/state/openclaw.sqlite').content);
    using seed = new DatabaseSync(join(home, 'seed'));
    expect(JSON.parse(seed.prepare('SELECT raw_json FROM exec_approvals_config').get().raw_json)).toEqual({
      version: 1,
      defaults: { security: 'allowlist' },
      agents: { main: { allowlist: [{ pattern: '/usr/bin/ls' }] } },
    });
  });

  test('is a gap when it is damaged', async () => {
    expect(gapIds(await copyOf({}, { '.openclaw/state/openclaw.sqlite': 'x'.repeat(5000) }))).toEqual([
      'state-database',
    ]);
  });
});

test('the fingerprint follows the agent, and the configuration that was read stays as it is', async () => {
  const user = await userWith({ auth: {} }, { '.openclaw/workspace/SOUL.md': 'kind' });
  const first = await copyAgent(user, 'main');
  expect(user.config).toEqual({ auth: {} });
  expect((await copyAgent(user, 'main')).fingerprint).toBe(first.fingerprint);
  await writeFiles(user.home, { '.openclaw/workspace/SOUL.md': 'curt' });
  expect((await copyAgent(user, 'main')).fingerprint).not.toBe(first.fingerprint);
});
