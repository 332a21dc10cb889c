import { createContext, Script } from 'node:vm';
import { ClawproofError } from './errors.ts';
import { oneLine } from './text.ts';

const LIMIT_MS = 2000;
const SEARCH = new Script('pattern.exec(text)');
const scope = createContext();

/**
 * Runs a regular expression that a user wrote. One such as `(\w+\s?)+x` takes exponential time, during which no timer
 * or signal is heard, so the search runs as a script that Node can stop. Throws after two seconds.
 */
export function searchWithLimit(pattern: RegExp, text: string): RegExpExecArray | null {
  try {
    return SEARCH.runInContext(Object.assign(scope, { pattern, text }), {
      timeout: LIMIT_MS,
    }) as RegExpExecArray | null;
  } catch (cause) {
    const message = `the pattern ${oneLine(pattern.source)} took over ${LIMIT_MS / 1000} s: avoid a repetition inside a repetition`;
    throw new ClawproofError('timeout', message, { cause });
  } finally {
    scope.text = '';
  }
}
