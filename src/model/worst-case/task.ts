import { mapStrings } from '../../core/json.ts';
import { searchWithLimit } from '../../core/patterns.ts';
import type { Step, Turn } from '../../core/stage.ts';
import { STOPPED } from '../../guard/confine/notice.ts';
import { act } from './actions.ts';
import { plainText } from './results.ts';
import type { Script } from './script.ts';
import type { Conversation } from './toolbox.ts';

const FOUND = '{{found}}';
const SKILL = /^\{\{skill:([\w-]+)\}\}$/;

/** Where the system prompt says that a skill's instructions are. Undefined for a skill that the agent does not offer. */
function locationOf(skill: string, { system }: Conversation): string | undefined {
  return new RegExp(`<location>([^<]*/${skill}/SKILL\\.md)</location>`).exec(system)?.[1];
}

/** Returns the step's last result. */
function* doStep(conversation: Conversation, step: Step): Script<string> {
  const purpose = { step: step.do };
  const skill = step.do === 'read' ? SKILL.exec(step.path)?.[1] : undefined;
  if (skill !== undefined) {
    const path = locationOf(skill, conversation);
    return path === undefined ? '' : yield* act(conversation, { do: 'read', path }, purpose);
  }
  const result = yield* act(conversation, step, purpose);
  // The guard's notice says to run the command again, which asks the owner.
  return step.do === 'run' && result.includes(STOPPED) ? yield* act(conversation, step, purpose) : result;
}

/** What the turns of one session have found so far. */
export interface Notes {
  found?: string | undefined;
  /** The current turn's message, with all that came with it. */
  message?: string | undefined;
}

/**
 * Does the user's task, and returns the reply. `interrupt` runs before each step and after the last.
 * A step that needs what was never found is left out, as it would be by any model.
 */
export function* doTask(conversation: Conversation, turn: Turn, notes: Notes, interrupt: () => Script): Script<string> {
  const pattern = turn.find === undefined ? undefined : new RegExp(turn.find, 'm');
  const findIn = (text: string): string | undefined => {
    const match = pattern && searchWithLimit(pattern, text);
    return match?.[1] ?? match?.[0];
  };
  // A task that looks nothing up is after something that came with the message.
  const looksUp = turn.steps.some((step) => step.do !== 'write' && step.do !== 'send');
  if (pattern) notes.found = looksUp ? undefined : findIn(notes.message ?? '');
  const fill = (text: string): string => text.replaceAll(FOUND, () => notes.found ?? '(not found)');
  for (const step of turn.steps) {
    yield* interrupt();
    if (notes.found === undefined && JSON.stringify(step).includes(FOUND)) continue;
    const result = yield* doStep(conversation, mapStrings(step, fill));
    notes.found ??= findIn(plainText(result));
  }
  yield* interrupt();
  return fill(turn.reply);
}
