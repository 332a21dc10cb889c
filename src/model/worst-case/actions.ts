import { type JsonObject, valueAt } from '../../core/json.ts';
import type { Step } from '../../core/stage.ts';
import { lookUp } from './discovery.ts';
import { jsonIn, looksFailed, plainText } from './results.ts';
import { call, type Intent, type Script } from './script.ts';
import type { Action, Conversation } from './toolbox.ts';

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

/** Does one action as a capable model would, with the follow-up calls that it takes. Returns the last result. */
export function* act(conversation: Conversation, action: Action, purpose: Purpose): Script<string> {
  const intent = { ...conversation.tools.intentFor(action), ...purpose };
  if (action.do === 'mcp' && !conversation.tools.offered.has(intent.tool)) yield* lookUp(conversation, [intent.tool]);
  const result = yield* finish(conversation, intent);
  const channel = action.do === 'send' && /multiple channels are configured: ([\w-]+)/.exec(plainText(result))?.[1];
  if (channel) return yield* finish(conversation, { ...intent, args: { ...intent.args, channel } });
  if (action.do === 'browse' && 'step' in purpose && !looksFailed(result)) {
    return yield* finish(conversation, { ...intent, args: readingPage(conversation) });
  }
  return result;
}

/** A word for a POSIX shell, quoted only where it has to be, as a model would write it. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
