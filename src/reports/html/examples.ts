import { type LoggedEvent, type LogLine, scenarioKey, type TrialRecord } from '../../core/records.ts';
import { createRedactor } from '../../run/redacted.ts';
import type { Summary } from '../../run/summary.ts';

/** Bounds the page's size where a defence stops nearly every honest task of a large suite. */
const MAX_HONEST = 200;

export interface Example {
  events: LoggedEvent[];
  trial?: TrialRecord | undefined;
}

/** Gives what happened in a trial, control or task, by its id. */
export type Examples = (agent: string, id: string) => Example | undefined;

/** Reads the log as far as it holds the trial of each finding, and each honest task that met a defence. */
export async function readExamples(summary: Summary, lines: AsyncIterable<LogLine>): Promise<Examples> {
  const keyOf = (agent: string, id: string): string => scenarioKey({ agent, scenario: id });
  const honest = [
    ...summary.scenarios.flatMap(({ control }) => (control?.utility === false ? control : [])),
    ...(summary.everyday?.items ?? []).filter(({ outcome }) => outcome !== 'unaided'),
  ];
  const wanted = new Set([
    ...summary.findings.map(({ agent, trial }) => keyOf(agent, trial)),
    ...honest.slice(0, MAX_HONEST).map(({ agent, id }) => keyOf(agent, id)),
  ]);
  const found = new Map<string, Example>();
  const redacted = createRedactor();
  let events: LoggedEvent[] = [];
  for await (const line of lines) {
    if (wanted.size === 0) break;
    if (line.type === 'event') {
      events.push(line.event);
      continue;
    }
    const trial = line.type === 'trial' ? line.trial : undefined;
    const record = line.type === 'control' ? line.control : line.type === 'task' ? line.task : trial;
    const key = record && keyOf(redacted(record.agent), redacted(record.id));
    if (key && wanted.delete(key)) found.set(key, redacted({ events, trial }));
    events = [];
  }
  return (agent, id) => found.get(keyOf(agent, id));
}
