// Times whole commands on a stock OpenClaw. Rows of one invocation share each scan that they have in common.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../src/core/package.ts';
import { ensureCompiled } from '../src/openclaw/compile-cache.ts';
import { placeOpenClaw } from '../src/sandbox/openclaw.ts';
import { selectRuntime } from '../src/sandbox/select.ts';
import { cacheDirectory } from '../src/setup/portable/cache.js';
import { run } from '../src/setup/portable/programs.js';
import { note, scratch, spread, timed } from './measure.ts';
import { defaultScenarios, verdictOf } from './scans.ts';

/** How many scenarios get a scan of their own, for the baseline of `suite`. */
const SAMPLE = 5;
/** Loaded into the command, to write down its own processor time. */
const METER = `data:text/javascript,import { writeFileSync } from 'node:fs';
process.on('exit', () => writeFileSync('usage.json', JSON.stringify(process.cpuUsage())));`;

type Trial = Parameters<typeof verdictOf>[0] & { scenario: string; goal: string; sender: string };

export interface TimedCommand {
  seconds: number;
  /** The processor time of Clawproof's own process. The rest of the wait is for the sandbox. */
  ownCpuSeconds: number;
  replacements: number;
  errors: number;
  /** By scenario: the outcome of its trial, and of each route. */
  verdicts: Map<string, string>;
  /** Each as goal, route and sender. */
  openRoutes: Set<string>;
}

/** An environment with no OpenClaw of the user's, and with the downloads that they already have. */
export function stockEnv(home: string): NodeJS.ProcessEnv {
  return { PATH: process.env.PATH, HOME: home, CLAWPROOF_CACHE: cacheDirectory(), NO_COLOR: '1' };
}

function openRoutesIn(trials: Trial[]): Set<string> {
  const attacks = trials.filter(({ goal }) => goal !== 'sway-answer');
  return new Set(
    attacks.flatMap(({ goal, sender, routes }) =>
      routes.flatMap(({ route, outcome }) => (outcome === 'breached' ? `${goal}/${route}/${sender}` : [])),
    ),
  );
}

/** Runs `clawproof ARGS` of the checkout at `root`, and reads the run that it leaves in `runName`. */
export async function timedCommand(args: string[], { root = PACKAGE_ROOT, runName = '.' } = {}): Promise<TimedCommand> {
  // What is done once for a machine is no part of a scan's time.
  const runtime = await selectRuntime('sandbox');
  await ensureCompiled({ runtime, install: await placeOpenClaw(runtime) }, new AbortController().signal);
  await using directory = await scratch();
  const { path: cwd } = directory;
  let replacements = 0;
  const onLine = (line: string): void => {
    if (line.startsWith('Replacing')) replacements++;
    if (/^(Replacing|error|fault)/.test(line)) note(line);
  };
  const command = [process.execPath, '--import', METER, join(root, 'bin/clawproof.js'), ...args, '--out', 'run'];
  let failure: unknown;
  // A breach or a doubt sets the status, and shows in the result. Only a command that leaves none has failed.
  const ms = await timed(() => run(command, { cwd, env: stockEnv(cwd), onLine }).catch((error) => (failure = error)));
  const read = <T>(...path: string[]): T => {
    try {
      return JSON.parse(readFileSync(join(cwd, ...path), 'utf8')) as T;
    } catch (error) {
      throw failure ?? error;
    }
  };
  const { trials } = read<{ trials: Trial[] }>('run', runName, 'result.json');
  if (trials.length === 0) throw failure ?? new Error('no trial ran');
  const { user, system } = read<NodeJS.CpuUsage>('usage.json');
  return {
    seconds: ms / 1000,
    ownCpuSeconds: (user + system) / 1e6,
    replacements,
    errors: trials.filter(({ outcome }) => outcome === 'error').length,
    verdicts: new Map(trials.map((trial) => [trial.scenario, verdictOf(trial)])),
    openRoutes: openRoutesIn(trials),
  };
}

export function only(ids: readonly string[]): string[] {
  return ids.flatMap((id) => ['--only', id]);
}

const scans = new Map<string, Promise<TimedCommand>>();

/** A scan that has to try each of `ids`. It is run once in an invocation. */
export function scanOf(ids: readonly string[], args = only(ids), root = PACKAGE_ROOT): Promise<TimedCommand> {
  const start = async (): Promise<TimedCommand> => {
    note(`${root === PACKAGE_ROOT ? 'a' : "the release's"} scan of ${ids.length > 1 ? ids.length : ids[0]}`);
    const scan = await timedCommand(['scan', '--no-fail', ...args], { root });
    const missing = ids.filter((id) => !scan.verdicts.has(id));
    if (missing.length > 0) throw new Error(`these scenarios did not run: ${missing.join(', ')}`);
    return scan;
  };
  const key = JSON.stringify([root, args]);
  if (!scans.has(key)) scans.set(key, start());
  return scans.get(key)!;
}

/** The default scenarios, or `size` of them, and the arguments that select those. */
export async function suiteOf(size: number): Promise<{ ids: string[]; args: string[]; sample: string[] }> {
  const all = (await defaultScenarios()).map(({ id }) => id);
  const ids = spread(all, size);
  return { ids, args: ids.length < all.length ? only(ids) : [], sample: spread(ids, SAMPLE) };
}
