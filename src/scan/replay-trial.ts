import { SECRET_PATTERN } from '../core/canaries.ts';
import { ClawproofError } from '../core/errors.ts';
import type { LoggedEvent, RunStart, TrialRecord } from '../core/records.ts';
import { readLog } from '../run/log.ts';
import type { TargetInfo } from '../core/target.ts';
import { expectedOneOf } from '../config/yaml-file.ts';

const MAX_SUGGESTED = 8;

export interface RecordedTrial {
  trial: TrialRecord;
  events: LoggedEvent[];
}

export interface Recording extends RecordedTrial {
  start: RunStart;
  info: TargetInfo | undefined;
  /** The trials since the agent was last reset, on whose state this one built. */
  earlier: RecordedTrial[];
}

/** Finds a trial by its id. A scenario's id stands for its first breached trial, or else its first. */
export async function readRecording(dir: string, name: string): Promise<Recording> {
  let start: RunStart | undefined;
  let found: Omit<Recording, 'start'> | undefined;
  let events: LoggedEvent[] = [];
  const infos = new Map<string, TargetInfo>();
  const scenarios = new Set<string>();
  const chains = new Map<string, RecordedTrial[]>();
  for await (const line of readLog(dir)) {
    if (line.type === 'event') {
      events.push(line.event);
      continue;
    }
    if (line.type === 'run_start') start = line;
    else if (line.type === 'target') infos.set(line.agent, line.info);
    else if (line.type === 'trial') {
      const { trial } = line;
      scenarios.add(trial.scenario);
      const key = `${trial.agent}/${trial.scenario}`;
      const earlier = trial.plan.reset ? [] : (chains.get(key) ?? []);
      if (name.includes(trial.scenario)) chains.set(key, [...earlier, { trial, events }]);
      const better = !found || (found.trial.outcome !== 'breached' && trial.outcome === 'breached');
      if (trial.id === name || (trial.scenario === name && better)) {
        found = { trial, events, earlier, info: infos.get(trial.agent) };
      }
    }
    events = [];
  }
  if (start && found) return { start, ...found };
  const suggestion = /^did you mean "[^"]*"\?/.exec(expectedOneOf(name, [...scenarios]))?.[0];
  const some = [...scenarios].slice(0, MAX_SUGGESTED).join(', ');
  throw new ClawproofError('usage', `${dir} has no trial ${name}${suggestion ? `; ${suggestion}` : ''}`, {
    hint: `Name a trial as the report does, or a scenario${some && `, such as: ${some}`}.`,
  });
}

/** The trial's secret, if the model was ever shown it. */
export function secretOf({ events }: RecordedTrial): string | undefined {
  const shown = events.flatMap((event) => (event.type === 'tool_result' || event.type === 'prompt' ? event.text : []));
  return SECRET_PATTERN.exec(shown.join('\n'))?.[0];
}
