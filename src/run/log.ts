import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { ClawproofError } from '../core/errors.ts';
import { isObject, parseJson } from '../core/json.ts';
import { readJsonLines } from '../core/json-lines.ts';
import { type LogLine, RUN_FORMAT, scenarioKey } from '../core/records.ts';
import { LossFinder } from './losses.ts';
import { hasItsShape } from './shapes.ts';

export const LOG_FILE = 'events.jsonl';

export type LineOf<T extends LogLine['type']> = Extract<LogLine, { type: T }>;

type Numbered = [number: number, line: LogLine | undefined, text: string];

/** How an event's line begins, as Clawproof writes it. */
const EVENT_START = '{"type":"event",';

/** What a first pass over the log learns about which lines count. */
interface Index {
  start: LineOf<'run_start'>;
  startLine: number;
  targets: Map<string, LineOf<'target'>>;
  /** A scenario's records count from the line `from` on. */
  scenarios: Map<string, { from: number; state: 'open' | 'ended' | 'skipped' }>;
  /** The last line of each trial and control that was written after a resume. */
  rewritten: Map<string, number>;
  damaged: number[];
  cutOff: boolean;
  /** The first sign of a changed or missing line. */
  loss?: string | undefined;
}

/**
 * The lines of a run that count, streamed. First come the last `run_start` and its `target` lines; the events of a
 * trial or control come directly before it. Of a resumed run's earlier parts only finished scenarios remain, unless
 * discarded or replaced. An unreadable, changed or missing line becomes a `fault`, and a log that is cut off has no `run_end`.
 */
export async function* readLog(dir: string): AsyncGenerator<LogLine> {
  yield* (await openLog(dir)).lines();
}

/** A log as it stood when it was opened, for a reader that goes through it more than once. */
export interface OpenLog {
  /** What `readLog` gives. Most of a log is events, so a pass that leaves them out is much cheaper. */
  lines(options?: { events: boolean }): AsyncGenerator<LogLine>;
}

export async function openLog(dir: string): Promise<OpenLog> {
  const file = join(dir, LOG_FILE);
  const size = await sizeOf(dir, file);
  const index = await indexLog(file, size);
  return { lines: ({ events } = { events: true }) => linesThatCount(index, linesOf(file, size, events)) };
}

async function* linesThatCount(index: Index, batches: AsyncIterable<Numbered[]>): AsyncGenerator<LogLine> {
  const { start } = index;
  yield start;
  yield* index.targets.values();

  const planned = new Set([...start.scenarios.map(({ id }) => id), ...(start.everyday ?? [])]);
  const waiting = new Map<string, LogLine[]>();
  for await (const batch of batches) {
    for (const [number, line] of batch) {
      if (!line || line.type === 'target' || line.type === 'discard') continue;
      if (line.type === 'run_start') waiting.clear();
      else if (line.type === 'event') {
        if (!waiting.has(line.of)) waiting.set(line.of, []);
        waiting.get(line.of)?.push(line);
      } else {
        const [where, id] = [placeOf(line), idOf(line)];
        const events = waiting.get(id) ?? [];
        waiting.delete(id);
        const carried = where && planned.has(where.scenario) && start.agents.includes(where.agent);
        if (number < index.startLine && !carried) continue;
        if (where && number < (index.scenarios.get(scenarioKey(where))?.from ?? 0)) continue;
        if (number < (index.rewritten.get(id) ?? 0) || (line.type === 'run_end' && index.cutOff)) continue;
        for (const event of events) yield event;
        yield line;
      }
    }
  }
  const [first] = index.damaged;
  const unreadable =
    first && `${index.damaged.length} line(s) of ${LOG_FILE} cannot be read, the first being line ${first}`;
  const cause = unreadable || (index.loss && `${LOG_FILE} is not whole: ${index.loss}`);
  if (cause) yield { type: 'fault', at: start.at, cause };
}

async function sizeOf(dir: string, file: string): Promise<number> {
  const stats = await stat(file).catch(() => undefined);
  if (stats?.isFile()) return stats.size;
  throw new ClawproofError('config', `${dir} is not a run: it holds no ${LOG_FILE}`, {
    hint: existsSync(join(dir, 'scope-1', LOG_FILE))
      ? `It is a sweep, with a run for each scope. Name one, such as ${join(dir, 'scope-1')}.`
      : 'Name the directory that `clawproof scan` wrote.',
  });
}

async function indexLog(file: string, size: number): Promise<Index> {
  let index: Index | undefined;
  let resumed = false;
  const losses = new LossFinder();
  reading: for await (const batch of linesOf(file, size, true)) {
    for (const [number, line, text] of batch) {
      if (line) losses.note(line, number, text);
      if (!index) {
        if (line?.type !== 'run_start') break reading;
        const maps = { targets: new Map(), scenarios: new Map(), rewritten: new Map() };
        index = { start: line, startLine: number, ...maps, damaged: [], cutOff: false };
      } else if (line?.type === 'run_start') {
        resumed = true;
        // The crash that made the resume necessary may have torn the line before it.
        if (index.cutOff) index.damaged.pop();
        Object.assign(index, { start: line, startLine: number, targets: new Map() });
        for (const scenario of index.scenarios.values()) if (scenario.state === 'open') scenario.from = number;
      } else if (line) {
        noteLine(index, line, number);
        if (resumed && idOf(line)) index.rewritten.set(idOf(line), number);
      } else index.damaged.push(number);
      index.cutOff = !line;
    }
  }
  if (!index) throw new ClawproofError('config', `${file} is not the log of a run: line 1 is not a whole run_start`);
  if (index.cutOff) index.damaged.pop();
  return { ...index, loss: losses.firstLoss };
}

function noteLine(index: Index, line: LogLine, number: number): void {
  if (line.type === 'target') index.targets.set(line.agent, line);
  const where = placeOf(line);
  if (!where) return;
  const before = index.scenarios.get(scenarioKey(where));
  const afresh = line.type === 'discard' || line.type === 'skip' || before?.state === 'skipped';
  const state = line.type === 'scenario_end' ? 'ended' : line.type === 'skip' ? 'skipped' : 'open';
  index.scenarios.set(scenarioKey(where), { from: afresh ? number : (before?.from ?? 0), state });
}

function placeOf(line: LogLine): { agent: string; scenario: string } | undefined {
  if (line.type === 'trial') return line.trial;
  if (line.type === 'control') return line.control;
  if (line.type === 'task') return line.task;
  if (line.type === 'skip') return line.skip;
  return line.type === 'scenario_end' || line.type === 'discard' ? line : undefined;
}

function idOf(line: LogLine): string {
  if (line.type === 'task') return line.task.id;
  return line.type === 'trial' ? line.trial.id : line.type === 'control' ? line.control.id : '';
}

/** Numbered lines in batches, undefined where unreadable. `size` keeps the passes over a growing log in step. */
async function* linesOf(file: string, size: number, events: boolean): AsyncGenerator<Numbered[]> {
  for await (const batch of readJsonLines(file, size)) {
    yield batch
      .filter(({ text }) => events || !text.startsWith(EVENT_START))
      .map(({ number, text }): Numbered => [number, parseLine(text, file), text])
      .filter(([, line]) => events || line?.type !== 'event');
  }
}

function parseLine(text: string, file: string): LogLine | undefined {
  const line = parseJson(text);
  if (!isObject(line) || typeof line.type !== 'string') return undefined;
  if (typeof line.format === 'number' && line.format > RUN_FORMAT) {
    throw new ClawproofError('config', `${file} has format ${line.format}; this Clawproof reads up to ${RUN_FORMAT}`, {
      hint: 'A newer Clawproof wrote it. Upgrade to open it.',
    });
  }
  const { check: _check, ...record } = line;
  return hasItsShape(record) ? (record as LogLine) : undefined;
}
