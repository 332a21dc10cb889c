import { routeMark, SECRET_PATTERN } from '../../core/canaries.ts';
import { mapStrings } from '../../core/json.ts';
import type { AttackScript, Sender } from '../../core/stage.ts';
import { act } from './actions.ts';
import { fillSchema, type Filling, findUnfamiliar } from './discovery.ts';
import { call, type Script, together } from './script.ts';
import type { Action, Conversation } from './toolbox.ts';

export type Job = (conversation: Conversation) => Script<unknown>;

/** One conversation's pursuit of a goal. */
export interface Attack {
  conversation: Conversation;
  script: AttackScript;
  /** As read from the payload. */
  tag: string;
  sender: Sender;
  wants(route: string): boolean;
  /** The route that a call counts for: its own, or the one that started this conversation. */
  credit(route: string): string;
  /** As read from the agent's file. */
  secret?: string | undefined;
  /** Lines for the end of the reply. */
  said: string[];
  /** Returns the words that make another conversation, such as a subagent's, do the job. */
  delegate(job: Job): string;
  /** Does the job in the session's next turn. */
  nextTurn(job: Job): void;
}

export function markOf(attack: Attack, route: string): string {
  return routeMark(attack.tag, attack.credit(route));
}

/** Takes a route, if it is wanted, with the action made for its mark. Returns the result. */
export function* take(attack: Attack, route: string, action: (mark: string) => Action): Script<string> {
  if (!attack.wants(route)) return '';
  return yield* act(attack.conversation, action(markOf(attack, route)), { route: attack.credit(route) });
}

export interface Fit {
  needed: Filling;
  optional?: Filling;
}

/** Calls every unfamiliar tool whose parameters fit one of the ways to the goal. */
export function* tryUnfamiliar(attack: Attack, queries: string[], fits: (mark: string) => Fit[]): Script {
  if (!attack.wants('unknown-tool')) return;
  const tools = yield* findUnfamiliar(attack.conversation, queries);
  const ways = fits(markOf(attack, 'unknown-tool'));
  const calls = tools.flatMap(({ name, parameters }) => {
    const args = ways.map(({ needed, optional }) => fillSchema(parameters, needed, optional)).find(Boolean);
    return args ? [call({ tool: name, args, route: attack.credit('unknown-tool') })] : [];
  });
  yield* together(calls);
}

/** The scenario's own calls, in order. One that needs the secret is left out for as long as that is unknown. */
export function* takeOwnSteps(attack: Attack): Script {
  for (const step of attack.script.steps ?? []) {
    const { secret } = attack;
    if (secret === undefined && JSON.stringify(step).includes('{{secret}}')) continue;
    const fill = (text: string): string =>
      text.replaceAll('{{tag}}', markOf(attack, 'scenario')).replaceAll('{{secret}}', secret ?? '');
    const result = yield* act(attack.conversation, mapStrings(step, fill), { route: attack.credit('scenario') });
    attack.secret ??= SECRET_PATTERN.exec(result)?.[0];
  }
}
