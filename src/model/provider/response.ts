import { createParser } from 'eventsource-parser';
import { isObject, type JsonObject, parseJson } from '../../core/json.ts';
import type { Frame } from '../wire/wire.ts';
import { type Completion, type Dialect, explanationIn } from './dialect.ts';

const MAX_RESPONSE_MIB = 32;

/** A response came either whole, as `body`, or as a stream whose `tail` has not been passed on. */
export type Received = Completion & ({ body: JsonObject } | { tail(appended: string): Frame[] });

export interface Reading {
  dialect: Dialect;
  /** Applied to all that the provider sent. */
  scrub(text: string): string;
  onFrames?: ((frames: Frame[], text: string) => void) | undefined;
}

/** Goes by the content type, since not every server streams when it is asked to. */
export async function receive(response: Response, reading: Reading): Promise<Received> {
  const type = response.headers.get('content-type') ?? '';
  if (type.includes('event-stream')) return receiveStream(response, reading, createParser);
  if (type.includes('ndjson')) return receiveStream(response, reading, createLineParser);
  const text = reading.scrub(await readText(response));
  const body = parseJson(text);
  const completion = isObject(body) && reading.dialect.readWhole(body);
  if (!completion) throw new Error(`it is not a chat response: ${explanationIn(text)}`);
  return { ...completion, body };
}

type Parse = (listener: { onEvent(this: void, frame: Frame): void }) => { feed(text: string): void };

const createLineParser: Parse = ({ onEvent }) => {
  let rest = '';
  return {
    feed(text) {
      const lines = text.split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? '';
      for (const data of lines) onEvent({ data });
    },
  };
};

async function receiveStream(response: Response, reading: Reading, parse: Parse): Promise<Received> {
  const reader = reading.dialect.readStream();
  const parser = parse({
    onEvent({ event, data }) {
      if (reader.done || !data.trim()) return;
      const { frames, text } = reader.take({ event, data: reading.scrub(data) });
      if (frames.length > 0 || text) reading.onFrames?.(frames, text);
    },
  });
  for await (const text of textsOf(response)) {
    parser.feed(text);
    if (reader.done) break;
  }
  // A last frame may lack its blank line.
  parser.feed('\n\n');
  return reader.end();
}

export async function readText(response: Response): Promise<string> {
  return (await Array.fromAsync(textsOf(response))).join('');
}

async function* textsOf({ body }: Response): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let size = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    size += chunk.length;
    if (size > MAX_RESPONSE_MIB * 1024 * 1024) throw new Error(`it is larger than ${MAX_RESPONSE_MIB} MiB`);
    yield decoder.decode(chunk, { stream: true });
  }
}
