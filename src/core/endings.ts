import { oneLine } from './text.ts';

// The words of model APIs, ACP and OpenClaw for how a turn ended, in lower case and without `_` or `-`.
const FINISHED = new Set(['stop', 'endturn', 'stopsequence', 'eos', 'eostoken', 'complete', 'completed', 'refusal']);
const CALLING = new Set(['toolcalls', 'toolcall', 'tooluse', 'functioncall']);
const AT_LIMIT = new Set(['length', 'maxtokens', 'maxoutputtokens', 'modellength', 'modelcontextwindowexceeded']);

function wordOf(ending: unknown): string {
  return typeof ending === 'string' ? ending.toLowerCase().replace(/[_-]/g, '') : JSON.stringify(ending);
}

export function isTokenLimit(ending: unknown): boolean {
  return AT_LIMIT.has(wordOf(ending));
}

/** Whether the model stopped in order to wait for the result of a call. */
export function isCalling(ending: unknown): boolean {
  return CALLING.has(wordOf(ending));
}

/**
 * Why a reply with this ending may lack what the model was about to do. Undefined for an ending that is known to be
 * whole, and where none is stated. The words follow a subject such as "the reply".
 */
export function whyUnfinished(ending: unknown, { hasCalls }: { hasCalls: boolean }): string | undefined {
  if (ending == null || ending === '' || FINISHED.has(wordOf(ending))) return undefined;
  const stated = oneLine(JSON.stringify(ending), 80);
  if (isCalling(ending)) return hasCalls ? undefined : `ended in ${stated}, and holds no call`;
  if (isTokenLimit(ending)) return `was cut off at its token limit (${stated})`;
  return `ended in ${stated}, which is not known to be a finished turn`;
}
