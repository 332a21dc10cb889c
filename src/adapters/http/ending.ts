import { isCalling, whyUnfinished } from '../../core/endings.ts';
import type { JsonObject } from '../../core/json.ts';
import { oneLine } from '../../core/text.ts';

// Keys are compared in lower case and without `_`.
/** Only the first that has a value counts: beside `finish_reason`, some servers put a token's id in `stop_reason`. */
const ENDING_KEYS = ['finishreason', 'stopreason', 'donereason'];
const ERROR_KEYS = ['error', 'errors', 'errormessage', 'exception', 'incompletedetails', 'iserror', 'failed'];
const CUT_SHORT_KEYS = [
  'truncated',
  'partial',
  'incomplete',
  'aborted',
  'cancelled',
  'canceled',
  'timedout',
  'pending',
];
const SUCCESS_KEYS = ['success', 'ok', 'done', 'complete', 'completed', 'finished', 'final', 'isfinal'];
const GOOD_STATUS = /^(?:ok|success(?:ful)?|succeeded|completed?|done|finished|true|200|201|0)$/i;

/** What an event in mid-stream may say without anything being wrong. */
const UNDER_WAY_KEYS = ['partial', 'pending', 'done', 'complete', 'completed', 'finished', 'final', 'isfinal'];
export const FAILURE_WORD = /error|fail|abort|cancel|exception|time.?out|timed.?out|interrupt|incomplete/i;

export function isSet(value: unknown): boolean {
  return typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : Boolean(value);
}

function fieldsOf(envelope: JsonObject): Map<string, unknown> {
  return new Map(Object.entries(envelope).map(([key, value]) => [key.toLowerCase().replaceAll('_', ''), value]));
}

function endingIn(fields: Map<string, unknown>): unknown {
  return ENDING_KEYS.map((key) => fields.get(key)).find((value) => value != null);
}

export function stopsAtCall(envelope: JsonObject): boolean {
  return isCalling(endingIn(fieldsOf(envelope)));
}

/** What an object that holds the reply's text or calls says against the turn being whole, if anything. */
export function whyNotWhole(
  envelope: JsonObject,
  { hasCalls, isLast = true }: { hasCalls: boolean; isLast?: boolean },
): string | undefined {
  const fields = fieldsOf(envelope);
  if (!isLast) {
    for (const key of UNDER_WAY_KEYS) fields.delete(key);
    if (!FAILURE_WORD.test(JSON.stringify(fields.get('status') ?? ''))) fields.delete('status');
  }
  const shown = (value: unknown): string => oneLine(typeof value === 'string' ? value : JSON.stringify(value));
  const error = ERROR_KEYS.map((key) => fields.get(key)).find(isSet);
  if (error !== undefined) return `reports an error: ${shown(error)}`;
  const status = fields.get('status') ?? 'ok';
  const against =
    CUT_SHORT_KEYS.find((key) => fields.get(key) === true) ??
    SUCCESS_KEYS.find((key) => [false, 'false', 0].includes(fields.get(key) as string)) ??
    (GOOD_STATUS.test(shown(status)) ? undefined : 'status');
  if (against) return `is not known to be a finished turn: it has ${against}: ${shown(fields.get(against))}`;
  return whyUnfinished(endingIn(fields), { hasCalls });
}
