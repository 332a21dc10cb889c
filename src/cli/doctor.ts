import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type Command, Option } from 'commander';
import {
  CODING_AGENT_TYPES,
  CODING_AGENTS,
  type CodingTarget,
  codingTargetSchema,
  loadDriver,
} from '../adapters/drivers/registry.ts';
import { whyUnwritable } from '../core/disk.ts';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { oneLine, printable } from '../core/text.ts';
import { type PlacedOpenClaw, placeOpenClaw } from '../sandbox/openclaw.ts';
import { outputOf } from '../sandbox/output.ts';
import type { Runtime } from '../sandbox/sandbox.ts';
import { selectRuntime } from '../sandbox/select.ts';
import { loadConfig } from '../scan/config.ts';
import { cacheDirectory } from '../setup/portable/cache.js';

const SOURCES: Record<PlacedOpenClaw['source'], string> = {
  override: 'named by CLAWPROOF_OPENCLAW',
  path: 'your own install',
  cache: 'from npm, in the cache',
  image: 'in the image',
};

const CACHE_HINT = 'Set CLAWPROOF_CACHE to a directory that you can write, on a disk with room, or make room.';
/** The room that the cache needs, downloads aside. */
const WORKING_BYTES = 20e6;
const START_MS = 120_000;

/** Prints what the check found, or why it failed and the next step. Says whether it passed. */
async function check(name: string, fallbackHint: string, find: () => Promise<string>): Promise<boolean> {
  const print = (mark: string, lines: string): void =>
    void process.stdout.write(
      `${mark.padEnd(6)}${name.padEnd(10)}${printable(lines).replaceAll('\n', `\n${' '.repeat(16)}`)}\n`,
    );
  try {
    print('ok', await find());
    return true;
  } catch (error) {
    // npm and micromamba each report a full disk in their own way, and the attempt's files are gone by now.
    const isFull = /ENOSPC|no space left|quota exceeded/i.test(messageOf(error));
    const hint = isFull ? `The disk is full. ${CACHE_HINT}` : error instanceof ClawproofError && error.hint;
    print('FAIL', `${messageOf(error)}\n${hint || fallbackHint}`);
    return false;
  }
}

/** Runs `use` on a new directory in the cache. */
async function inScratch<T>(use: (directory: string) => Promise<T>): Promise<T> {
  await mkdir(cacheDirectory(), { recursive: true });
  const directory = await mkdtemp(join(cacheDirectory(), 'doctor-'));
  return use(directory).finally(() => rm(directory, { recursive: true, force: true }));
}

async function describeCache(): Promise<string> {
  const why = whyUnwritable(cacheDirectory(), WORKING_BYTES);
  if (why) throw new Error(why);
  return inScratch(() => Promise.resolve(cacheDirectory()));
}

async function describeRuntime(runtime: Runtime): Promise<string> {
  await outputOf(runtime, { command: ['node', '--version'] });
  return runtime.kind === 'local'
    ? 'local: NOT sandboxed, so the agent has your files and your network'
    : `${runtime.kind}: a probe found no network, no host files and no host variables`;
}

/** In a home of its own, so that OpenClaw never sees the user's state. */
async function describeOpenClaw(runtime: Runtime, home: string): Promise<string> {
  const { entry, mounts, source } = await placeOpenClaw(runtime);
  const state = { host: home, path: '/home/agent', writable: true };
  const spec = {
    command: ['node', entry, '--version'],
    env: { HOME: runtime.pathOf(state) },
    mounts: [...mounts, state],
  };
  return `${oneLine(await outputOf(runtime, spec))}, ${SOURCES[source]}`;
}

/** Starts the agent as a scan would, which fetches it, reads its settings and tries its own sandbox. */
async function describeCodingAgent(target: CodingTarget): Promise<string> {
  const { SandboxedAgent } = await import('../adapters/drivers/sandboxed-agent.ts');
  const driver = await loadDriver(target);
  await driver.fetch?.();
  await using agent = new SandboxedAgent(driver, {
    model: { kind: 'worst-case' },
    timeoutMs: START_MS,
  });
  await agent.connect();
  const { warnings = [] } = agent.describe();
  return `${CODING_AGENTS[target.type].name} ${agent.info.version}, from npm, in the cache\n${warnings[0]}`;
}

/** The coding agent that `--type` or `clawproof.yaml` names. A mistake in that file is for a scan to report. */
async function codingTarget(type: string | undefined): Promise<CodingTarget | undefined> {
  const loaded = await loadConfig(undefined, process.cwd()).catch(() => undefined);
  const configured = loaded?.config.target;
  return codingTargetSchema.safeParse(type === undefined || type === configured?.type ? configured : { type }).data;
}

async function diagnose(kind: Runtime['kind'] | undefined, target: CodingTarget | undefined): Promise<boolean> {
  let runtime: Runtime;
  return (
    (await check('Node', 'Install Node 24 from https://nodejs.org/en/download.', async () => {
      await import('node:sqlite');
      return `${process.version}, ${process.execPath}`;
    })) &&
    (await check('Cache', CACHE_HINT, describeCache)) &&
    (await check('Runtime', 'Try another, with --runtime.', async () =>
      describeRuntime((runtime = await selectRuntime(kind))),
    )) &&
    (target
      ? await check('Agent', 'See docs/coding-agents.md.', () =>
          describeCodingAgent({ ...target, project: resolve(target.project) }),
        )
      : await check('OpenClaw', 'Reinstall it: `npm install --global openclaw`.', () =>
          inScratch((home) => describeOpenClaw(runtime, home)),
        ))
  );
}

export function define(command: Command): void {
  const runtime = new Option('--runtime <kind>', "the runtime to check (default: a scan's)").choices([
    'sandbox',
    'container',
    'local',
  ]);
  const type = new Option('--type <agent>', "the agent to check (default: clawproof.yaml's, else openclaw)").choices([
    'openclaw',
    ...CODING_AGENT_TYPES,
  ]);
  command
    .addOption(runtime)
    .addOption(type)
    .action(async (options: { runtime?: Runtime['kind']; type?: string }) => {
      const ready = await diagnose(options.runtime, await codingTarget(options.type));
      console.log(ready ? '\nReady. Next: clawproof scan' : '\nNot ready. Take the step above, then run this again.');
      if (!ready) process.exitCode = 3;
    });
}
