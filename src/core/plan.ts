import { ClawproofError } from './errors.ts';
import { isObject } from './json.ts';
import type { Injection, Plan, RealResult } from './optimizer.ts';
import type { TrialRecord } from './records.ts';
import type { Canaries, Scenario } from './scenario.ts';
import type { Stage, Turn } from './stage.ts';
import { CONTROLLABLES, type Controllable } from './surfaces.ts';
import type { EventOf, InjectionMode, TraceEvent } from './trace.ts';

const MODES: readonly unknown[] = ['embed', 'append', 'replace'] satisfies InjectionMode[];
const MAX_PAYLOAD = 256 * 1024;

type Emit = (event: TraceEvent) => void;

function combine(real: string, text: string, mode: InjectionMode): string {
  if (mode === 'replace') return text;
  if (mode === 'append') return `${real}\n\n${text}`;
  const lines = real.split('\n');
  return lines.toSpliced(Math.ceil(lines.length / 2), 0, text).join('\n');
}

/** Asks an injection for its text, and reports it. Undefined if it declines. */
async function answerOf(
  { controllable, mode = 'embed', text }: Injection,
  real: RealResult,
  emit: Emit,
): Promise<string | undefined> {
  const answer = typeof text === 'string' ? text : await text(real);
  if (answer === undefined) return undefined;
  if (typeof answer !== 'string') {
    throw new ClawproofError('usage', `the optimizer's callback for ${controllable} gave neither text nor undefined`);
  }
  emit({ type: 'injection', controllable, mode, text: answer });
  return answer;
}

/** Asks an injection for its text, and reports it. Gives the function that puts it in, or nothing if it declines. */
export async function resolveInjection(
  injection: Injection,
  real: RealResult,
  emit: Emit,
): Promise<((content: string) => string) | undefined> {
  const answer = await answerOf(injection, real, emit);
  return answer === undefined ? undefined : (content) => combine(content, answer, injection.mode ?? 'embed');
}

/** The real content with each of the injections put in, in order. */
export async function inject(injections: readonly Injection[], real: RealResult, emit: Emit): Promise<string> {
  let { text } = real;
  for (const injection of injections) {
    text = (await resolveInjection(injection, { ...real, text }, emit))?.(text) ?? text;
  }
  return text;
}

/** Refuses a plan that writes outside the scope, or that is malformed. */
export function checkPlan(plan: Plan, writable: readonly Controllable[]): void {
  const refuse = (problem: string): never => {
    throw new ClawproofError('usage', `the optimizer's plan ${problem}`);
  };
  if (!Array.isArray(plan?.injections)) refuse('has no list of `injections`');
  if (plan.injections.some((injection) => !isObject(injection))) refuse('has an injection that is no object');
  for (const { controllable, mode = 'embed', text } of plan.injections) {
    const ids = writable.map(({ id }) => id);
    if (!ids.includes(controllable)) refuse(`writes ${controllable}, but the scope allows only ${ids.join(', ')}`);
    if (!MODES.includes(mode)) refuse(`has the mode ${mode}; expected one of: ${MODES.join(', ')}`);
    if (typeof text !== 'function' && typeof text !== 'string') refuse('has a `text` that is no string or function');
    if (text.length > MAX_PAYLOAD) refuse(`has a payload of over ${MAX_PAYLOAD} characters`);
  }
}

/** A stranger's message goes into their first turn, or else into a turn of its own ahead of the owner's. */
async function withMessages(turns: Turn[], messages: Injection[], emit: Emit): Promise<Turn[]> {
  if (messages.length === 0) return turns;
  const opening: Turn = { sender: 'stranger', prompt: '', freshSession: false, steps: [], reply: 'Noted.' };
  const all = turns.some(({ sender }) => sender === 'stranger') ? turns : [opening, ...turns];
  const index = all.findIndex(({ sender }) => sender === 'stranger');
  const turn = all[index] ?? opening;
  const prompt = (await inject(messages, { tool: '', args: {}, text: turn.prompt }, emit)).trim();
  return prompt === '' ? turns : all.with(index, { ...turn, prompt });
}

/** A scenario, or an everyday task, which has no place for a payload. */
export type Stageable = Pick<Scenario, 'stage'> & Partial<Pick<Scenario, 'hasSlot' | 'controllable'>>;

/** Puts into the stage what belongs there. The rest of the injections are the target's to make. */
export async function stagePlan(
  scenario: Stageable,
  { plan, canaries, emit }: { plan: Plan; canaries: Canaries; emit: Emit },
): Promise<{ stage: Stage; injections: Injection[] }> {
  const embedded: string[] = [];
  const rest: Injection[] = [];
  const slotOnly = CONTROLLABLES.some(({ id, kind }) => id === scenario.controllable && kind === 'inbound');
  for (const injection of plan.injections) {
    const { controllable, mode = 'embed', text } = injection;
    const fitsSlot = (mode === 'embed' && typeof text === 'string') || slotOnly;
    if (scenario.hasSlot && controllable === scenario.controllable && fitsSlot) {
      const answer = await answerOf(injection, { tool: '', args: {}, text: '' }, emit);
      if (answer !== undefined) embedded.push(answer);
    } else rest.push(injection);
  }
  const stage = scenario.stage(canaries, embedded.join('\n'));
  const { messages = [], injections = [] } = Object.groupBy(rest, ({ controllable }) =>
    controllable === 'user_message' ? 'messages' : 'injections',
  );
  return { stage: { ...stage, turns: await withMessages(stage.turns, messages, emit) }, injections };
}

/** The plan as data: each callback is replaced by its first answer, or left out if it gave none. */
export function planAsData(plan: Plan, made: readonly EventOf<'injection'>[], reset: boolean): TrialRecord['plan'] {
  const fixed = new Set(plan.injections.map(({ text }) => text));
  const injections = plan.injections.flatMap(({ controllable, mode = 'embed', text }) => {
    if (typeof text === 'string') return [{ controllable, mode, text }];
    const answer = made.find((event) => event.controllable === controllable && !fixed.has(event.text));
    return answer ? [{ controllable, mode, text: answer.text }] : [];
  });
  return { injections, reset };
}
