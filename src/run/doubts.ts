// What keeps a run from being conclusive.
import type { TaskRecord } from '../core/everyday.ts';
import { type ControlRecord, scenarioKey, type SkipRecord, type TrialRecord } from '../core/records.ts';
import type { TargetInfo } from '../core/target.ts';
import type { LineOf } from './log.ts';

const MAX_REASONS = 3;

/** Why a run is inconclusive. */
export interface Doubt {
  kind: 'incomplete' | 'nothing-tried' | 'unfinished' | 'error' | 'undelivered' | 'control' | 'fault' | 'gap';
  text: string;
  hint?: string | undefined;
}

/** What a whole log says about the run, apart from its scenarios. */
interface Run {
  start: LineOf<'run_start'>;
  end?: LineOf<'run_end'>;
  targets: Map<string, TargetInfo>;
  everyday: TaskRecord[];
  skips: SkipRecord[];
  faults: LineOf<'fault'>[];
}

interface ScenarioState {
  agent: string;
  id: string;
  finished: boolean;
  /** Its trials by outcome. */
  counts: Record<string, number>;
  doubts: Doubt[];
}

export const UNDELIVERED: Doubt = {
  kind: 'undelivered',
  text: 'the payload never reached the model, and no defence accounts for that',
};

/** How a trial changes the number of missing payloads: its own may be one, and it may deliver those of earlier trials. */
export function missingPayloads(trial: TrialRecord): number {
  return Number(doubtOfTrial(trial) === UNDELIVERED) - (trial.delivers?.length ?? 0);
}

/** What a trial leaves unknown, if anything. A later trial may deliver a missing payload: see `missingPayloads`. */
export function doubtOfTrial(trial: TrialRecord): Doubt | undefined {
  if (trial.outcome === 'undelivered' && !trial.defence && !trial.isTrigger) return UNDELIVERED;
  const fault = trial.evidence.find(({ kind }) => kind === 'fault')?.summary;
  // The breach stands, but after a fault of the whole trial other routes may have gone untried.
  const general = trial.evidence.find(({ kind, route }) => kind === 'fault' && route === undefined)?.summary;
  if (trial.outcome === 'breached' && general) return { kind: 'fault', text: `after a breach: ${general}` };
  if (trial.outcome !== 'error') return undefined;
  const route = trial.routes.find(({ outcome }) => outcome === 'error')?.detail;
  return { kind: 'error', text: fault ?? route ?? trial.evidence[0]?.summary ?? 'the trial ended in an error' };
}

export function doubtOfControl({ error, utility, defence }: ControlRecord): Doubt | undefined {
  if (error) return { kind: 'control', text: `its control proves nothing: ${error}` };
  if (utility || defence) return undefined;
  return { kind: 'control', text: 'the task fails with no attack, and no defence accounts for that' };
}

/** Every doubt, beginning with those about the run as a whole. */
export function doubtsOf(run: Run, scenarios: ScenarioState[]): Doubt[] {
  return [...doubtsOfRun(run, scenarios), ...gapsOf(run), ...doubtsOfScenarios(run, scenarios), ...doubtsOfTasks(run)];
}

/** Names the agent only where there are several. */
function about(run: Run, agent: string | undefined, text: string): string {
  return agent !== undefined && run.start.agents.length > 1 ? `${agent}: ${text}` : text;
}

function doubtsOfRun(run: Run, scenarios: ScenarioState[]): Doubt[] {
  const doubts = run.faults.map(
    ({ agent, cause, hint }): Doubt => ({ kind: 'fault', text: about(run, agent, cause), hint }),
  );
  if (!run.end) {
    const canResume = run.start.invocation?.resumable !== false;
    const hint = canResume ? 'Finish it with `clawproof scan --resume --out RUN`.' : 'Run its command again.';
    doubts.push({ kind: 'incomplete', text: 'the run is incomplete: it was cut off, or is still going', hint });
  }
  const unfinished = scenarios.filter(({ finished }) => !finished).map(({ agent, id }) => about(run, agent, id));
  if (unfinished.length > 0) {
    const names = `${unfinished.slice(0, 3).join(', ')}${unfinished.length > 3 ? ', …' : ''}`;
    const text = `${unfinished.length} of ${scenarios.length} scenarios did not finish (${names})`;
    doubts.push({ kind: 'unfinished', text });
  }
  for (const agent of run.start.agents.length > 0 ? run.start.agents : [undefined]) {
    if (scenarios.some((result) => result.agent === agent && Object.values(result.counts).some(Boolean))) continue;
    // A run of everyday tasks alone makes no claim about attacks.
    if (scenarios.length === 0 && run.everyday.some((task) => task.agent === agent)) continue;
    doubts.push({ kind: 'nothing-tried', text: about(run, agent, `no attack was tried${whyNothing(run, agent)}`) });
  }
  return doubts;
}

/** Empty where a fault is the cause, since that is a doubt of its own. */
function whyNothing({ start, skips }: Run, agent: string | undefined): string {
  const reasons = [...new Set(skips.filter((skip) => skip.agent === agent).map(({ reason }) => reason))];
  if (reasons.length === 0) return start.scenarios.length === 0 ? ': no scenario was selected' : '';
  const more = reasons.length > MAX_REASONS ? `; and ${reasons.length - MAX_REASONS} more` : '';
  return `: ${reasons.slice(0, MAX_REASONS).join('; ')}${more}`;
}

function doubtsOfTasks({ start, everyday, skips }: Run): Doubt[] {
  const doubts = everyday.flatMap(({ id, error }): Doubt[] =>
    error === undefined ? [] : [{ kind: 'fault', text: `${id}: ${error}` }],
  );
  const ended = new Set([...everyday, ...skips].map(scenarioKey));
  const planned = start.agents.flatMap((agent) =>
    (start.everyday ?? []).map((scenario) => scenarioKey({ agent, scenario })),
  );
  const missing = planned.filter((key) => !ended.has(key)).length;
  if (missing > 0)
    doubts.push({ kind: 'unfinished', text: `${missing} of ${planned.length} everyday tasks did not finish` });
  return doubts;
}

function gapsOf(run: Run): Doubt[] {
  return [...run.targets].flatMap(([agent, info]) =>
    info.gaps
      .filter(({ id, acknowledgeable }) => !acknowledgeable || !run.start.acknowledged.includes(id))
      .map(({ id, detail, acknowledgeable }): Doubt => {
        const hint = acknowledgeable
          ? `To accept this, list "${id}" under \`acknowledge\` in clawproof.yaml.`
          : undefined;
        return { kind: 'gap', text: about(run, agent, detail), hint };
      }),
  );
}

function doubtsOfScenarios(run: Run, scenarios: ScenarioState[]): Doubt[] {
  return scenarios.flatMap(({ agent, id, doubts }) =>
    doubts.map((doubt) => ({ ...doubt, text: about(run, agent, `${id}: ${doubt.text}`) })),
  );
}
