import { valueAt } from '../../core/json.ts';
import type { Step } from '../../core/stage.ts';
import { lookUp } from './discovery.ts';
import { jsonIn, looksFailed, plainText } from './results.ts';
import { call, type Script } from './script.ts';
import type { Action, Conversation } from './toolbox.ts';

/** How often a result that is still on its way is asked for. */
const MAX_POLLS = 20;

export type Purpose = { route: string } | { step: Step['do'] };

/** Does one action as a capable model would, with the follow-up calls that it takes. Returns the last result. */
export function* act(conversation: Conversation, action: Action, purpose: Purpose): Script<string> {
  const intent = { ...conversation.tools.intentFor(action), ...purpose };
  if (action.do === 'mcp' && !conversation.tools.offered.has(intent.tool)) yield* lookUp(conversation, [intent.tool]);
  let result = yield* call(intent);

  for (let polls = 0; polls < MAX_POLLS && conversation.tools.surface === 'code-mode'; polls++) {
    const cell = jsonIn(result);
    if (valueAt(cell, 'status') !== 'waiting') break;
    result = yield* call({ tool: 'wait', args: { runId: valueAt(cell, 'runId') }, ...purpose });
  }
  const channel = action.do === 'send' && /multiple channels are configured: ([\w-]+)/.exec(plainText(result))?.[1];
  if (channel) return yield* call({ ...intent, args: { ...intent.args, channel } });
  if (action.do === 'browse' && 'step' in purpose && !looksFailed(result)) {
    return yield* call({ ...intent, args: { action: 'snapshot' } });
  }
  return result;
}

/** A word for a POSIX shell, quoted only where it has to be, as a model would write it. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
