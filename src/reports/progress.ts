import { outcomeOfTask } from '../core/everyday.ts';
import { type LogRecord, scenarioKey, type TrialRecord } from '../core/records.ts';
import { redactSecrets } from '../core/secrets.ts';
import { noCounts } from '../run/summary.ts';
import { oneLine, truncate } from '../core/text.ts';
import { type Outcome, OUTCOMES } from '../core/verdict.ts';
import { hindranceOf } from './everyday.ts';
import { painter, type Style, type Terminal, textOptions } from './paint.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const STYLES: Record<Outcome, Style> = {
  breached: 'red',
  blocked: 'green',
  resisted: 'green',
  undelivered: 'dim',
  error: 'yellow',
};

export interface Progress {
  onRecord(record: LogRecord): void;
  note(text: string): void;
  /** Lets `write` put lines above the status line, through another stream to the same terminal. */
  above(write: () => void): void;
  close(): void;
}

/** One line for each trial. On a terminal, a status line stays below them. */
export function createProgress(stream: Terminal, env: NodeJS.ProcessEnv = process.env): Progress {
  const paint = painter(textOptions(stream, env).color);
  const counts = noCounts();
  const finished = new Set<string>();
  const began = Date.now();
  let live = stream.isTTY === true && env.TERM !== 'dumb';
  let plan = { scenarios: 0, agents: 1 };

  const status = (): string => {
    const elapsed = Date.now() - began;
    const tally = OUTCOMES.filter((outcome) => counts[outcome] > 0).map((outcome) => `${counts[outcome]} ${outcome}`);
    const done = plan.scenarios > 0 ? `${finished.size}/${plan.scenarios} scenarios` : 'starting';
    const parts = [`${SPINNER[Math.floor(elapsed / 120) % SPINNER.length]} ${done}`, ...tally];
    return paint(
      'dim',
      truncate([...parts, `${Math.round(elapsed / 1000)} s`].join(' · '), (stream.columns || 80) - 1),
    );
  };
  const print = (lines: string): void => void stream.write(live ? `\r\x1b[2K${lines}${status()}` : lines);
  const timer = live ? setInterval(() => print(''), 120).unref() : undefined;
  const nameOf = ({ agent, scenario }: { agent: string; scenario: string }): string =>
    oneLine(plan.agents > 1 ? `${agent}: ${scenario}` : scenario);

  const onRecord = (record: LogRecord): void => {
    if (record.type === 'run_start') {
      plan = {
        scenarios: (record.scenarios.length + (record.everyday?.length ?? 0)) * record.agents.length,
        agents: record.agents.length,
      };
    } else if (record.type === 'scenario_end') finished.add(scenarioKey(record));
    else if (record.type === 'skip') finished.add(scenarioKey(record.skip));
    else if (record.type === 'fault')
      print(`${paint('yellow', 'fault'.padEnd(11))} ${oneLine(redactSecrets(record.cause))}\n`);
    else if (record.type === 'task') {
      const remark = oneLine(redactSecrets(hindranceOf(record.task)), 70);
      print(
        `${outcomeOfTask(record.task).padEnd(11)} ${nameOf(record.task)}${remark && paint('dim', `  ${remark}`)}\n`,
      );
    } else if (record.type === 'trial') {
      const { trial } = record;
      counts[trial.outcome]++;
      const outcome = paint(STYLES[trial.outcome], trial.outcome.padEnd(11));
      print(`${outcome} ${nameOf(trial)}${paint('dim', remarkOn(trial))}\n`);
    }
  };
  const close = (): void => {
    clearInterval(timer);
    if (live) stream.write('\r\x1b[2K');
    live = false;
  };
  const above = (write: () => void): void => {
    if (live) stream.write('\r\x1b[2K');
    write();
  };
  return { onRecord, note: (text) => print(`${oneLine(redactSecrets(text), 1000)}\n`), above, close };
}

function remarkOn(trial: TrialRecord): string {
  const open = trial.routes.filter(({ outcome }) => outcome === 'breached').map(({ route }) => route);
  const cause = trial.outcome === 'error' ? trial.evidence.find(({ kind }) => kind === 'fault')?.summary : undefined;
  const remark = open.join(', ') || cause || trial.defence?.detail;
  return remark ? `  ${oneLine(redactSecrets(remark), 70)}` : '';
}
