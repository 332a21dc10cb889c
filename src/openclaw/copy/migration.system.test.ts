import { describe, expect, test, vi } from 'vitest';
import { run, tempDir, trial } from '../../../test/support/runs.ts';
import { everythingIn, gapIds, inventoryOf, pluginFiles, userWith } from '../../../test/support/user-state.ts';
import { summarize } from '../../run/summary.ts';
import { placeOpenClaw } from '../../sandbox/openclaw.ts';
import { selectRuntime } from '../../sandbox/select.ts';
import { proveFix } from '../../scan/fix.ts';
import { PINNED_OPENCLAW } from '../../setup/openclaw.ts';
import { copyAgent } from './copy-agent.ts';
import { migrateConfig } from './migration.ts';

const sandbox = await selectRuntime('sandbox');
const install = await placeOpenClaw(sandbox, { version: PINNED_OPENCLAW });

/** The real sandbox, and the text of each configuration that went into it. */
function watched() {
  const inputs = [];
  const start = async (spec, signal) => {
    const started = await sandbox.start(spec, signal);
    const end = started.stdin.end.bind(started.stdin);
    vi.spyOn(started.stdin, 'end').mockImplementationOnce((input) => {
      inputs.push(input + JSON.stringify(spec));
      return end(input);
    });
    return started;
  };
  return { inputs, install, runtime: { pathOf: (mount) => sandbox.pathOf(mount), start } };
}

const SECRETS = ['hunter2x', 'plainword', 'search-key-77', 'pw-in-url', 'from-dotenv-9', '48151623', 'declared'];
const OLD = {
  routing: { allowFrom: ['*'] },
  channels: {
    whatsapp: { dmPolicy: 'open' },
    telegram: { botToken: '${BOT}', streamMode: 'partial' },
    discord: { token: 'hunter2x', dm: { policy: 'open', allowFrom: ['*'] } },
  },
  agents: { list: [{ id: 'main', sandbox: { perSession: true }, identity: { name: 'Old Tom' } }] },
  mcp: {
    servers: {
      off: { command: 'db', args: ['-p', 'plainword'], disabled: true },
      web: { url: 'https://me:pw-in-url@mcp.example/' },
    },
  },
  tools: { web: { search: { apiKey: 'search-key-77' } } },
  plugins: { load: { paths: ['~/mine'] }, entries: { mine: { config: { password: 48151623, odd: 'declared' } } } },
};
const FILES = {
  '.openclaw/.env': 'BOT=from-dotenv-9',
  ...pluginFiles('mine', 'mine', '', { uiHints: { odd: { sensitive: true } } }),
};

describe("OpenClaw's own migration", { timeout: 120_000 }, () => {
  test('makes the copy of an older file, sees no credential, and leaves the file alone', async () => {
    const written = await userWith(OLD, FILES);
    const before = await inventoryOf(written.home);
    const options = watched();
    const user = await migrateConfig(written, options);
    expect(user.config).toMatchObject({
      channels: {
        whatsapp: { allowFrom: ['*'] },
        telegram: { botToken: 'from-dotenv-9', streaming: { mode: 'partial' } },
        discord: { token: 'hunter2x', dmPolicy: 'open' },
      },
      agents: { entries: { main: { sandbox: { scope: 'session' }, identity: { name: 'Old Tom' } } } },
      mcp: { servers: { off: { enabled: false, args: ['-p', 'plainword'] }, web: OLD.mcp.servers.web } },
      plugins: {
        load: OLD.plugins.load,
        entries: { ...OLD.plugins.entries, brave: { config: { webSearch: { apiKey: 'search-key-77' } } } },
      },
    });
    const copy = await copyAgent(user, 'main');
    expect(copy.channels.find(({ id }) => id === 'whatsapp').open).toContainEqual(
      expect.objectContaining({ chat: 'direct' }),
    );
    expect(copy.mcpServers).toEqual(['web']);
    expect(copy.changes).toContainEqual({
      path: 'openclaw.json',
      reason: expect.stringContaining('routing.allowFrom'),
    });
    expect(options.inputs[0]).toContain('streamMode');
    const seen = options.inputs[0] + everythingIn(copy);
    expect(SECRETS.filter((secret) => seen.includes(secret))).toEqual([]);
    expect(await inventoryOf(written.home)).toEqual(before);
  });

  test('leaves a valid file as written, and is run on it only once', async () => {
    vi.stubEnv('CLAWPROOF_CACHE', tempDir());
    const written = await userWith({
      agents: { list: [{ id: 'main' }] },
      tools: { exec: { security: 'deny', ask: 'off' }, toolsBySender: { 'name:Ann Lee': { deny: ['exec'] } } },
      channels: { telegram: { botToken: 'hunter2x', dmPolicy: 'open', allowFrom: ['*'] } },
    });
    const options = watched();
    for (const user of [await migrateConfig(written, options), await migrateConfig(written, options)]) {
      expect([user.config, user.migration.changes, user.migration.failure]).toEqual([written.config, [], undefined]);
    }
    expect(options.inputs).toHaveLength(1);
    vi.unstubAllEnvs();
  });

  test('is a gap where it cannot be run', async () => {
    const moved = { ...install, version: '0', entry: '/run/openclaw/openclaw.mjs' };
    const user = await migrateConfig(await userWith({}), { runtime: sandbox, install: moved });
    expect(gapIds(await copyAgent(user, 'main'))).toEqual(['migration']);
  });

  test('has to be made by the user before a fix is applied', async () => {
    const { state, home } = await userWith({ session: { idleMinutes: 5 } });
    const before = await summarize(run([trial('a', 'breached')], { invocation: { openclaw: state.dir } }));
    await expect(proveFix(before, { apply: true, cwd: home })).rejects.toMatchObject({
      code: 'usage',
      hint: expect.stringContaining('openclaw doctor --fix'),
    });
  });
});
