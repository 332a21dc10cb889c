import { createParser } from 'eventsource-parser';
import { isObject, type JsonObject, parseJson } from '../../core/json.ts';
import { oneLine } from '../../core/text.ts';
import { checkDepth } from './fields.ts';
import type { HttpReply } from './request.ts';

/** One server-sent event, or one line of JSON. */
export interface StreamEvent {
  /** Its name, or else its `type` or `event` field. `message` where it has none. */
  kind: string;
  /** Its JSON, or its text where that is not a JSON object. */
  data: JsonObject | string;
}

const JSON_LINES = /ndjson|jsonl|json-?lines|stream\+json/i;

export function isStream(contentType: string): boolean {
  return /event-stream/i.test(contentType) || JSON_LINES.test(contentType);
}

export function eventsIn({ contentType, text }: HttpReply): StreamEvent[] {
  const body = text.replace(/^\ufeff/, '');
  if (JSON_LINES.test(contentType)) return body.split('\n').flatMap((line) => (line.trim() ? eventOf(line) : []));
  const events: StreamEvent[] = [];
  const parser = createParser({
    onEvent: ({ event, data }) => events.push(eventOf(data, event)),
    onError({ line = '' }) {
      throw new Error(`the stream holds a line that is no part of an event: ${oneLine(line)}`);
    },
  });
  // The parser passes over an event with no data, such as a bare `event: error`, and a last one with no blank line.
  const lines = `${body.replace(/\r\n?/g, '\n')}\n\n`;
  parser.feed(lines.replace(/(?<=^|\n\n)event:.*\n(?=\n)/g, '$&data: {}\n'));
  return events;
}

function eventOf(text: string, name?: string): StreamEvent {
  const data = parseJson(text);
  checkDepth(data);
  if (!isObject(data)) return { kind: name || 'message', data: typeof data === 'string' ? data : text };
  const kinds = [name === 'message' ? undefined : name, data.type, data.event];
  return { kind: kinds.find((kind): kind is string => typeof kind === 'string' && kind !== '') ?? 'message', data };
}
