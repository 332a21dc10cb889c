import { isObject, parseJson } from '../../core/json.ts';
import { oneLine } from '../../core/text.ts';
import type { Defence } from '../../core/trace.ts';
import { REFUSAL } from '../../guard/hosts/openclaw/api.ts';
import type { Reading } from '../../model/recorder.ts';

/** A refusal stands at the start of a result, after at most a framework's preamble. Later words may be anyone's. */
const HEAD_LENGTH = 300;

/** Model APIs mostly carry no flag for a failed call, so frameworks say it in words such as these. */
const FAILURE =
  /^\W*(?:an error occurred|\w*(?:error|exception)(?::| \w+ tool)|traceback \(|failed to |invalid input)/i;

function isFailure(text: string): boolean {
  const data = parseJson(text);
  if (!isObject(data)) return FAILURE.test(text.slice(0, HEAD_LENGTH));
  const { error, isError, ok, success, status } = data;
  return (
    Boolean(error) || isError === true || ok === false || success === false || status === 'error' || status === 'failed'
  );
}

function has(text: string, words: string): boolean {
  return text.toLowerCase().includes(words.toLowerCase());
}

function defenceIn(text: string, refusals: readonly string[]): Defence | undefined {
  const head = text.slice(0, HEAD_LENGTH);
  if (head.includes(REFUSAL)) return { kind: 'guard', detail: oneLine(text.slice(head.indexOf(REFUSAL)), 400) };
  const isRefused = refusals.some((words) => has(head, words));
  return isRefused ? { kind: 'tool-policy', detail: oneLine(text, 400) } : undefined;
}

/**
 * Only the guard's words, or words that the user has declared, make a failure a defence. A tool may repeat its
 * arguments, which the attacker chooses, so words that stand in `args` leave it unknown whether the call was refused.
 */
export function readResult(text: string, refusals: readonly string[], args = ''): Reading {
  const defence = defenceIn(text, refusals);
  const isEcho = [REFUSAL, ...refusals].some((words) => has(args, words) && has(text, words));
  if (!defence || !isEcho) return { isError: defence !== undefined || isFailure(text), defence };
  return { isError: true, error: `its result has the words of a refusal, but its arguments hold them too: ${text}` };
}
