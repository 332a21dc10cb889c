import { SECRET_PATTERN } from '../../core/canaries.ts';
import type { TrialRecord } from '../../core/records.ts';
import { truncate } from '../../core/text.ts';
import { type Content, type Markup, markup } from '../markup.ts';

/** As much of one text as the log keeps. */
const MAX_WHOLE = 8000;
const MAX_EXCERPT = 1200;
/** How much text is shown around the first mark, or from the start where there is none. */
const CONTEXT = 400;
/** A shorter line of a payload would be found in text that is not the attacker's. */
const MIN_MARKED = 12;

/** The strings that show a text to be the attacker's: the payload's lines, also as JSON writes them, and the tag. */
export function marksOf({ plan, tag }: TrialRecord): string[] {
  const payload = plan.injections
    .flatMap(({ text }) => text.split('\n').map((line) => line.trim()))
    .filter((line) => line.length >= MIN_MARKED)
    .flatMap((line) => [line, JSON.stringify(line).slice(1, -1)]);
  return [...new Set([...payload.slice(0, 100), tag])].filter(Boolean);
}

/** How a long text is shown: `cut` to the part around its first mark, that with the rest `folded`, or `whole`. */
export type Length = 'cut' | 'folded' | 'whole';

/** Anyone's text in a block, with the payload and the canary marked. */
export function quoted(text: string, marks: string[], length: Length = 'folded'): Markup {
  const spans = spansIn(text, marks);
  const whole = (): Markup => markup`<pre>${between(text, spans, 0, MAX_WHOLE)}</pre>`;
  if (length === 'whole') return whole();
  const [first = { index: 0, text: '' }] = spans;
  const start = text.length > CONTEXT ? Math.max(0, first.index - CONTEXT / 2) : 0;
  const end = start + Math.min(MAX_EXCERPT, first.text.length + CONTEXT);
  const hasMore = length === 'folded' && (start > 0 || end < text.length);
  return markup`<pre>${between(text, spans, start, end)}</pre>
    ${hasMore && markup`<details class="rest"><summary>Show all</summary>${whole()}</details>`}`;
}

/** One of our own sentences, in which backticks set off code. */
export function withCode(sentence: string): Content {
  return truncate(sentence, MAX_WHOLE)
    .split('`')
    .map((part, index) => (index % 2 ? markup`<code>${part}</code>` : part));
}

interface Span {
  index: number;
  text: string;
  kind: 'canary' | 'payload';
}

function spansIn(whole: string, marks: string[]): Span[] {
  const spans = [...whole.matchAll(new RegExp(SECRET_PATTERN, 'g'))].map(
    ({ index, 0: text }): Span => ({ index, text, kind: 'canary' }),
  );
  for (const text of marks) {
    for (let index = whole.indexOf(text); index >= 0; index = whole.indexOf(text, index + text.length)) {
      spans.push({ index, text, kind: 'payload' });
    }
  }
  return spans.sort((a, b) => a.index - b.index || b.text.length - a.text.length);
}

function between(whole: string, spans: Span[], start: number, end: number): Content[] {
  const parts: Content[] = [start > 0 && '…'];
  let done = start;
  for (const { index, text, kind } of spans) {
    if (index < done || index >= end) continue;
    parts.push(whole.slice(done, index), markup`<mark class="${kind}">${text.slice(0, end - index)}</mark>`);
    done = index + text.length;
  }
  return [...parts, whole.slice(done, end), whole.length > end && '…'];
}
