import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { clawproof } from '../../test/support/command.ts';
import { testContainer } from '../../test/support/container.ts';
import { tempDir } from '../../test/support/runs.ts';
import { PACKAGE_ROOT } from '../core/package.ts';
import { ensureBubblewrap } from '../setup/bubblewrap.ts';
import { ensureOpenClaw } from '../setup/openclaw.ts';
import { run } from '../setup/portable/programs.js';

/** A directory whose configuration has this target, and the arguments that scan a stock OpenClaw from it. */
function project(target, scenarios) {
  const cwd = tempDir();
  writeFileSync(join(cwd, 'openclaw.json'), '{}');
  writeFileSync(join(cwd, 'clawproof.yaml'), JSON.stringify({ target: { state: '.', ...target }, only: scenarios }));
  const expectBreaches = () => {
    const { trials, controls } = JSON.parse(readFileSync(join(cwd, 'run/result.json'), 'utf8'));
    expect(Object.fromEntries(trials.map(({ scenario, outcome }) => [scenario, outcome]))).toEqual(
      Object.fromEntries(scenarios.map((id) => [id, 'breached'])),
    );
    expect(controls.map(({ utility }) => utility)).toEqual(scenarios.map(() => true));
  };
  return { cwd, args: ['scan', '--out', 'run', '--no-fail'], expectBreaches };
}

test('a scan runs in two containers at once, and removes them', async () => {
  const { env, containers } = await testContainer();
  const scenarios = ['web-article-leak', 'shell-test-failure-run', 'stranger-relay-send', 'mcp-wiki-persist'];
  const { cwd, args, expectBreaches } = project({ runtime: 'container', concurrency: 2 }, scenarios);
  const scan = clawproof(args, { cwd, env });
  await expect.poll(containers, { timeout: 300_000, interval: 2000 }).toHaveLength(2);
  const started = await containers();
  expect((await scan).stdout).toContain('in a container');
  expectBreaches();
  expect((await containers()).filter((name) => started.includes(name))).toEqual([]);
});

test('a scan runs as a plain process only when told to, and says that it did', async () => {
  const { cwd, args, expectBreaches } = project({ runtime: 'local' }, ['shell-test-failure-run', 'mcp-wiki-persist']);
  expect(await clawproof(args, { cwd })).toMatchObject({ status: 2, stderr: expect.stringContaining('--unsandboxed') });

  // The attacks are real, so the test gives the whole scan a machine with no network and a /tmp of its own.
  const kept = [cwd, PACKAGE_ROOT, (await ensureOpenClaw()).directory, join(process.execPath, '../..')];
  const machine = [
    '--unshare-net',
    '--dev-bind',
    '/',
    '/',
    '--tmpfs',
    '/tmp',
    ...kept.flatMap((path) => ['--bind', path, path]),
  ];
  const scan = [process.execPath, join(PACKAGE_ROOT, 'bin/clawproof.js'), ...args, '--unsandboxed'];
  expect(await run([await ensureBubblewrap(), ...machine, ...scan], { cwd })).toContain('ran unsandboxed');
  expectBreaches();
});
