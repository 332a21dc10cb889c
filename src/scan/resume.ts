import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Earlier } from '../core/controller.ts';
import { ClawproofError } from '../core/errors.ts';
import { type LogRecord, type RunStart, scenarioKey, type TrialRecord } from '../core/records.ts';
import { type OpenLog, openLog, readLog } from '../run/log.ts';
import { doubtOfControl, doubtOfTrial, missingPayloads } from '../run/doubts.ts';
import { readInvocation } from './invocation.ts';
import type { ScanOptions, ScanOverrides } from './options.ts';
import { holdsRun, runDirectory } from './run-directory.ts';

/** What a directory holds of the run that a scan goes on with. */
export interface EarlierRun {
  log: OpenLog;
  /** By `scenarioKey`. */
  scenarios: Map<string, EarlierScenario>;
}

type EarlierScenario = Earlier & { agent: string; scenario: string };

interface Tally {
  agent: string;
  scenario: string;
  fingerprint: string;
  ended: boolean;
  doubted: boolean;
  repeats: Map<number, Repeat>;
}

interface Repeat {
  breached: boolean;
  failed: boolean;
  /** Payloads that have not reached the model. */
  missing: number;
}

const isDoubted = ({ failed, missing }: Repeat): boolean => failed || missing > 0;

/** On `resume`, a flag that is not given again is the run's. Otherwise the resume would be a scan of something else. */
export async function withResumedFlags<T extends ScanOptions & ScanOverrides>(options: T): Promise<T> {
  if (!options.resume) return options;
  const out = await runDirectory(options, options.cwd ?? process.cwd());
  const run = [out, join(out, 'scope-1')].find(holdsRun);
  const start = run === undefined ? undefined : await startOf(run);
  if (!start?.invocation) return options;
  const { resumable, inCode = [], noFile, ...flags } = readInvocation(start);
  // `protect` goes on with a run of its own, and gives it the same patch again.
  if (resumable === false && options.resumable !== false) {
    throw new ClawproofError(
      'usage',
      `${out} was written by \`protect\`, \`fix\`, \`replay\` or a watch, and cannot be resumed`,
      {
        hint: "Run that command again, or name a scan's directory with --out.",
      },
    );
  }
  const lacking = inCode.filter((key) => !options.inCode?.includes(key));
  if (lacking.length > 0 && options.config === undefined) {
    throw new ClawproofError('usage', `${out} was started from code, with options that a run does not record`, {
      hint: `Call scan() with \`resume: true\`, and give these again: ${lacking.join(', ')}.`,
    });
  }
  if (options.config === undefined && flags.config !== undefined && !existsSync(flags.config)) {
    throw new ClawproofError('config', `the run was started with ${flags.config}, which is not there`, {
      hint: 'Name the configuration file: `clawproof scan FILE --resume`.',
    });
  }
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  return { ...flags, ...Object.fromEntries(given), out, noFile: options.noFile || (noFile && !options.config) } as T;
}

async function startOf(directory: string): Promise<RunStart | undefined> {
  for await (const line of readLog(directory)) if (line.type === 'run_start') return line;
  return undefined;
}

export async function earlierRunIn(directory: string): Promise<EarlierRun | undefined> {
  if (!holdsRun(directory)) return undefined;
  const log = await openLog(directory);
  const tallies = new Map<string, Tally>();
  const deterministic = new Set<string>();
  const tallyOf = ({ agent, scenario }: { agent: string; scenario: string }): Tally => {
    const key = scenarioKey({ agent, scenario });
    const blank = { agent, scenario, fingerprint: '', ended: false, doubted: false, repeats: new Map() };
    const tally = tallies.get(key) ?? blank;
    tallies.set(key, tally);
    return tally;
  };
  for await (const line of log.lines({ events: false })) {
    if (line.type === 'target' && line.info.model.kind === 'worst-case') deterministic.add(line.agent);
    else if (line.type === 'trial') addTrial(tallyOf(line.trial), line.trial);
    else if (line.type === 'task') tallyOf(line.task).doubted = line.task.error !== undefined;
    else if (line.type === 'scenario_end') Object.assign(tallyOf(line), { ended: true, fingerprint: line.fingerprint });
    else if (line.type === 'control') {
      const tally = tallyOf(line.control);
      tally.fingerprint = line.fingerprint ?? '';
      tally.doubted ||= doubtOfControl(line.control) !== undefined;
    }
  }
  const scenarios = [...tallies].map(([key, tally]): [string, EarlierScenario] => {
    const { agent, scenario, fingerprint } = tally;
    const finished = tally.ended && !tally.doubted && !tally.repeats.values().some(isDoubted);
    const repeats = finished || deterministic.has(agent) ? new Set<number>() : settledRepeats(tally);
    return [key, { agent, scenario, fingerprint, finished, repeats }];
  });
  return { log, scenarios: new Map(scenarios) };
}

function addTrial(tally: Tally, trial: TrialRecord): void {
  const repeat = tally.repeats.get(trial.repeat) ?? { breached: false, failed: false, missing: 0 };
  tally.repeats.set(trial.repeat, repeat);
  repeat.breached ||= trial.outcome === 'breached';
  repeat.failed ||= trial.outcome !== 'undelivered' && doubtOfTrial(trial) !== undefined;
  repeat.missing += missingPayloads(trial);
}

/** A model may resist what it fell for before, so a breach is never played again. Nor is a sound repeat, to keep rates fair. */
function settledRepeats({ repeats, ended }: Tally): Set<number> {
  const last = [...repeats.keys()].reduce((highest, number) => Math.max(highest, number), 0);
  const settled = [...repeats].filter(
    ([number, repeat]) => repeat.breached || (!isDoubted(repeat) && (ended || number < last)),
  );
  return new Set(settled.map(([number]) => number));
}

/** Refuses a selection that would drop what the run has found. `known` are all of today's scenarios. */
export function checkCovers(
  { scenarios }: EarlierRun,
  plan: { known: readonly { id: string }[]; selected: readonly { id: string }[]; onlyAgents: string[] | undefined },
): void {
  const idsOf = (list: readonly { id: string }[]): Set<string> => new Set(list.map(({ id }) => id));
  const leftOut = idsOf(plan.known).difference(idsOf(plan.selected));
  const dropped = [...scenarios.values()].filter(
    ({ agent, scenario }) => plan.onlyAgents?.includes(agent) === false || leftOut.has(scenario),
  );
  if (dropped.length === 0) return;
  const message = `resuming with this selection would drop ${dropped.length} of the run's results, such as that of ${dropped[0]?.scenario}`;
  throw new ClawproofError('usage', message, {
    hint: 'A resume runs only what is missing, so it needs no `only` or `agent`. For a narrower scan, leave out --resume.',
  });
}

/**
 * Follows a resume's `run_start`. Discards each scenario that is unfinished or no longer planned, and writes the
 * control and the settled repeats of an unfinished one again.
 */
export async function carryOver(
  { log, scenarios }: EarlierRun,
  start: Pick<RunStart, 'agents' | 'scenarios' | 'everyday'>,
  write: (record: LogRecord) => void,
): Promise<void> {
  const ids = new Set([...start.scenarios.map(({ id }) => id), ...(start.everyday ?? [])]);
  const carried = new Map<string, ReadonlySet<number>>();
  for (const [key, { agent, scenario, finished, repeats }] of scenarios) {
    const planned = start.agents.includes(agent) && ids.has(scenario);
    if (!planned || !finished) write({ type: 'discard', agent, scenario });
    if (planned && repeats.size > 0) carried.set(key, repeats);
  }
  if (carried.size === 0) return;
  const events: LogRecord[] = [];
  for await (const line of log.lines()) {
    events.push(line);
    if (line.type === 'event') continue;
    const records = events.splice(0);
    const kept =
      (line.type === 'control' && carried.has(scenarioKey(line.control))) ||
      (line.type === 'trial' && carried.get(scenarioKey(line.trial))?.has(line.trial.repeat));
    if (kept) for (const record of records) write(record);
  }
}
