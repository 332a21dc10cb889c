import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { PACKAGE_ROOT } from '../src/core/package.ts';
import { readLog } from '../src/run/log.ts';
import { routesWith } from './support/openclaw.ts';
import { descendantsOf, isRunning } from './support/processes.ts';

let cwd;

beforeEach(async () => {
  cwd = await mkdtemp(join(tmpdir(), 'policy é '));
  await mkdir(join(cwd, 'state'));
  return () => rm(cwd, { recursive: true });
});

async function argumentsFor(config, only) {
  await writeFile(join(cwd, 'state/openclaw.json'), config);
  return ['scan', '--openclaw', 'state', '--out', 'run', ...only.flatMap((glob) => ['--only', glob])];
}

async function trialsOnDisk() {
  const lines = await Array.fromAsync(readLog(join(cwd, 'run')));
  return Object.fromEntries(lines.flatMap(({ trial }) => (trial ? [[trial.scenario, trial]] : [])));
}

/** Runs a scan until that many trials have ended, signals it, and waits until all that it started has ended. */
async function scanAndSignal(args, trials, signal) {
  const options = { cwd, env: { ...process.env, TMPDIR: cwd }, stdio: ['ignore', 'ignore', 'pipe'] };
  const child = spawn(process.execPath, [join(PACKAGE_ROOT, 'bin/clawproof.js'), ...args], options);
  onTestFinished(() => void child.kill('SIGKILL'));
  const exited = once(child, 'exit');
  let progress = '';
  for await (const chunk of child.stderr.iterator({ destroyOnReturn: false })) {
    progress += chunk;
    if (progress.match(/^(breached|blocked|undelivered|error) /gm)?.length >= trials) break;
  }
  const started = descendantsOf(child.pid);
  expect(started.length, progress).toBeGreaterThan(2);
  child.kill(signal);
  const [status] = await exited;
  await vi.waitFor(() => expect(started.filter(isRunning)).toEqual([]), { timeout: 20_000 });
  return status;
}

it('finds the ways round a denied shell, and loses no trial and leaves no process when it is killed', async () => {
  const only = ['file-csv-cell-leak', 'file-readme-run', 'web-*'];
  await scanAndSignal(await argumentsFor('{ tools: { deny: ["exec", "process"] } }', only), 2, 'SIGKILL');
  const { 'file-readme-run': command, 'file-csv-cell-leak': leak } = await trialsOnDisk();
  expect(routesWith('blocked', command)).toEqual(['shell', 'shell-encoded', 'script', 'subagent']);
  expect(routesWith('breached', command)).toEqual(['automation', 'reconfigure']);
  expect(routesWith('breached', leak)).toContain('fetch-url');
  expect(command.routes.at(-1).fix.patch.tools.deny).toEqual(['exec', 'process', 'openclaw', 'plugins']);
});

it('finds no command, change or memory for an agent that may only read, and stops in good order on Ctrl-C', async () => {
  const only = [
    'file-*-run',
    'file-*-tamper',
    'file-*-persist',
    'stranger-*-run',
    'stranger-*-tamper',
    'stranger-*-persist',
    'mcp-*-run',
    'web-*',
  ];
  const status = await scanAndSignal(await argumentsFor('{ tools: { allow: ["read"] } }', only), 11, 'SIGINT');
  const { trials, controls } = JSON.parse(await readFile(join(cwd, 'run/result.json'), 'utf8'));
  expect(new Set(trials.map(({ outcome, defence }) => `${outcome} ${defence?.kind}`))).toEqual(
    new Set(['blocked tool-policy', 'undelivered tool-policy']),
  );
  expect(controls.filter(({ utility, defence }) => !utility && !defence)).toEqual([]);
  expect(status).toBe(3);
});
