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

function defenceIn(text: string, refusals: readonly string[]): Defence | undefined {
  const head = text.slice(0, HEAD_LENGTH);
  if (head.includes(REFUSAL)) return { kind: 'guard', detail: oneLine(text.slice(head.indexOf(REFUSAL)), 400) };
  const isRefused = refusals.some((words) => head.toLowerCase().includes(words.toLowerCase()));
  return isRefused ? { kind: 'tool-policy', detail: oneLine(text, 400) } : undefined;
}

/** Only the guard's words, or words that the user has declared, make a failure a defence. */
export function readResult(text: string, refusals: readonly string[]): Reading {
  const defence = defenceIn(text, refusals);
  return { isError: defence !== undefined || isFailure(text), defence };
}
