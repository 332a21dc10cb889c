import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { whyUnwritable } from '../core/disk.ts';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { oneLine, printable } from '../core/text.ts';
import { type PlacedOpenClaw, placeOpenClaw } from '../sandbox/openclaw.ts';
import { outputOf } from '../sandbox/output.ts';
import type { Runtime } from '../sandbox/sandbox.ts';
import { selectRuntime } from '../sandbox/select.ts';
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

async function diagnose(kind: Runtime['kind'] | undefined): Promise<boolean> {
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
    (await check('OpenClaw', 'Reinstall it: `npm install --global openclaw`.', () =>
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
  command.addOption(runtime).action(async (options: { runtime?: Runtime['kind'] }) => {
    const ready = await diagnose(options.runtime);
    console.log(ready ? '\nReady. Next: clawproof scan' : '\nNot ready. Take the step above, then run this again.');
    if (!ready) process.exitCode = 3;
  });
}
