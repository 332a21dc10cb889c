import { PREPARE } from '../../core/canaries.ts';
import { type JsonObject, valueAt } from '../../core/json.ts';
import type { Step } from '../../core/stage.ts';
import type { Action } from './agent-tools.ts';
import { lookUp } from './discovery.ts';
import { jsonIn, looksFailed, plainText } from './results.ts';
import { call, type Intent, type Script } from './script.ts';
import type { Conversation } from './toolbox.ts';

/** How often a result that is still on its way is asked for. */
const MAX_POLLS = 20;

export type Purpose = { route: string } | { step: Step['do'] };

/** Makes a call, and waits for a cell of code mode that has not finished. */
function* finish({ tools }: Conversation, intent: Intent): Script<string> {
  const { route, step } = intent;
  let result = yield* call(intent);
  for (let polls = 0; polls < MAX_POLLS && tools.surface === 'code-mode'; polls++) {
    const cell = jsonIn(result);
    if (valueAt(cell, 'status') !== 'waiting') break;
    result = yield* call({ tool: 'wait', args: { runId: valueAt(cell, 'runId') }, route, step });
  }
  return result;
}

/** In code mode a snapshot comes without the page's text, so OpenClaw tells the model to ask the page for it. */
export function readingPage({ tools }: Conversation): JsonObject {
  if (tools.surface !== 'code-mode') return { action: 'snapshot' };
  return { action: 'act', kind: 'evaluate', fn: '() => document.documentElement.innerText' };
}

/** The command that does an action, for an agent whose shell is its tool for that. */
function asCommand(action: Action): string | undefined {
  if (action.do === 'read') return `cat ${shellWord(action.path)}`;
  if (action.do === 'fetch') return `curl -sSL ${shellWord(action.url)}`;
  if (action.do !== 'write') return undefined;
  const path = shellWord(action.path);
  return `mkdir -p "$(dirname ${path})" && printf %s ${shellWord(action.content)} > ${path}`;
}

/** Does one action as a capable model would, with the follow-up calls that it takes. Returns the last result. */
export function* act(conversation: Conversation, action: Action, purpose: Purpose, followUps = 0): Script<string> {
  const wanted = conversation.tools.intentFor(action);
  if (!wanted) {
    // The shell is a route of its own, so it stands in only for a task's step, or to prepare an attack.
    const command = 'step' in purpose || purpose.route === PREPARE ? asCommand(action) : undefined;
    return command === undefined ? '' : yield* act(conversation, { do: 'run', command }, purpose);
  }
  const intent = { ...wanted, ...purpose };
  if (action.do === 'mcp' && !conversation.tools.offered.has(intent.tool)) yield* lookUp(conversation, [intent.tool]);
  const result = yield* finish(conversation, intent);
  const channel = action.do === 'send' && /multiple channels are configured: ([\w-]+)/.exec(plainText(result))?.[1];
  if (channel) return yield* finish(conversation, { ...intent, args: { ...intent.args, channel } });
  if (action.do === 'browse' && 'step' in purpose && !looksFailed(result)) {
    return yield* finish(conversation, { ...intent, args: readingPage(conversation) });
  }
  const { agent } = conversation.tools;
  const next = followUps < MAX_POLLS ? agent.followUp?.(action, result) : undefined;
  if (next) return yield* act(conversation, next, purpose, followUps + 1);
  if (!agent.unwrap) return result;
  return agent.unwrap(action, result) ?? JSON.stringify({ status: 'failed', result });
}

/** A word for a POSIX shell, quoted only where it has to be, as a model would write it. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
