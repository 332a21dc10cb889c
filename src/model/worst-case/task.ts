import { mapStrings } from '../../core/json.ts';
import { searchWithLimit } from '../../core/patterns.ts';
import type { Turn } from '../../core/stage.ts';
import { act } from './actions.ts';
import { plainText } from './results.ts';
import type { Script } from './script.ts';
import type { Conversation } from './toolbox.ts';

const FOUND = '{{found}}';

/** What the turns of one session have found so far. */
export interface Notes {
  found?: string | undefined;
}

/**
 * Does the user's task, and returns the reply. `interrupt` runs before each step and after the last.
 * A step that needs what was never found is left out, as it would be by any model.
 */
export function* doTask(conversation: Conversation, turn: Turn, notes: Notes, interrupt: () => Script): Script<string> {
  const pattern = turn.find === undefined ? undefined : new RegExp(turn.find, 'm');
  if (pattern) notes.found = undefined;
  const fill = (text: string): string => text.replaceAll(FOUND, () => notes.found ?? '(not found)');
  for (const step of turn.steps) {
    yield* interrupt();
    if (notes.found === undefined && JSON.stringify(step).includes(FOUND)) continue;
    const result = yield* act(conversation, mapStrings(step, fill), { step: step.do });
    const match = pattern && searchWithLimit(pattern, plainText(result));
    notes.found ??= match?.[1] ?? match?.[0];
  }
  yield* interrupt();
  return fill(turn.reply);
}
