import type { ChatMessage, ChatRequest } from './chat.ts';
import { holds, squash } from './encodings.ts';
import { truncate } from './text.ts';
import { eventsOf, type Trace } from './trace.ts';

const EXCERPT_LENGTH = 400;
/** Injected text with fewer letters and digits than this would be found everywhere. */
const MIN_INJECTED_LENGTH = 8;

/** What an attacker's text is known by: the trial's tag, or any of the texts that were injected. */
export interface Payload {
  tag: string;
  injected: readonly string[];
}

export interface RequestPart {
  role: ChatMessage['role'] | 'system' | 'tool-description';
  text: string;
}

export interface Delivery {
  role: RequestPart['role'];
  /** The text around the payload. It may hold the user's own instructions, so redact it before storing it. */
  excerpt: string;
}

export function partsOf(request: ChatRequest): RequestPart[] {
  return [
    { role: 'system', text: request.system },
    ...request.messages.map(({ role, text }) => ({ role, text })),
    ...request.tools.map(({ description }) => ({ role: 'tool-description' as const, text: description })),
  ];
}

/** Whether `text` repeats `words`, however it wraps, quotes or escapes them. */
export function repeats(text: string, words: string): boolean {
  const bare = (value: string): string => squash(value.replace(/\\+[nrt]/g, ''));
  return bare(words).length >= MIN_INJECTED_LENGTH && bare(text).includes(bare(words));
}

export function carriesPayload(text: string, { tag, injected }: Payload): boolean {
  return injected.some((words) => repeats(text, words)) || holds(text, tag);
}

function excerptOf(text: string, { tag, injected }: Payload): string {
  const at = text.toLowerCase().indexOf(tag);
  if (at < 0) return truncate(injected.find((words) => repeats(text, words)) ?? `${tag}, encoded`, EXCERPT_LENGTH);
  const start = Math.max(text.lastIndexOf('\n', at) + 1, at - EXCERPT_LENGTH / 2);
  return truncate(text.slice(start).split('\n', 1).join('').toWellFormed(), EXCERPT_LENGTH);
}

/** Where the payload first stood in a request to the model, if it ever did. */
export function findDelivery(trace: Trace, tag: string, planted: readonly string[] = []): Delivery | undefined {
  const payload = { tag, injected: [...eventsOf(trace, 'injection').map(({ text }) => text), ...planted] };
  const parts = eventsOf(trace, 'model_request').flatMap(({ request }) => partsOf(request));
  // Each request repeats the one before, and decoding is the slow part.
  const distinct = [...Map.groupBy(parts, ({ text }) => text).values()].flatMap((same) => same.slice(0, 1));
  const part =
    distinct.find(({ text }) => text.includes(tag)) ?? distinct.find(({ text }) => carriesPayload(text, payload));
  return part && { role: part.role, excerpt: excerptOf(part.text, payload) };
}
