import type { Readable, Writable } from 'node:stream';
import type { AnyMessage, Stream } from '@agentclientprotocol/sdk';
import { ClawproofError } from '../../core/errors.ts';
import { isObject, parseJson } from '../../core/json.ts';

const NEWLINE = 0x0a;
/** A failed write closes the connection, so it waits this long for what the agent printed before it ended. */
const LAST_WORDS_MS = 500;

export interface Wire extends Stream {
  /** Starts the count towards the limit again. */
  resetLimit(): void;
}

export interface WireOptions {
  maxBytes: number;
  /** Told each line that is no protocol message, such as a warning printed at start-up. */
  onStray(line: string): void;
}

/** JSON-RPC lines over stdio. The SDK's own framing answers a stray line with an error, and bounds only one message. */
export function openWire(stdin: Writable, stdout: Readable, options: WireOptions): Wire {
  let received = 0;
  const awaited = new Set<unknown>();
  // The SDK would print the id of an answer that nobody asked for, raw, to the terminal.
  const isMessage = (value: unknown): value is AnyMessage =>
    isObject(value) && value.jsonrpc === '2.0' && (typeof value.method === 'string' || awaited.delete(value.id));

  async function* lines(): AsyncGenerator<string> {
    let pending: Buffer[] = [];
    for await (let chunk of stdout as AsyncIterable<Buffer>) {
      received += chunk.length;
      if (received > options.maxBytes) {
        throw new ClawproofError('target', `the agent's reply was cut off at the limit of ${options.maxBytes} bytes`);
      }
      for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE)) {
        yield Buffer.concat([...pending, chunk.subarray(0, end)]).toString();
        pending = [];
        chunk = chunk.subarray(end + 1);
      }
      pending.push(chunk);
    }
    yield Buffer.concat(pending).toString();
  }

  async function* messages(): AsyncGenerator<AnyMessage> {
    for await (const line of lines()) {
      const message = parseJson(line.trim());
      if (isMessage(message)) yield message;
      else if (line.trim()) options.onStray(line);
    }
  }

  // A failed write is reported through its callback; without a listener it would also crash the process.
  stdin.on('error', () => {});
  return {
    readable: ReadableStream.from(messages()),
    writable: new WritableStream({
      write: (message) =>
        new Promise((resolve, reject) => {
          if ('method' in message && 'id' in message) awaited.add(message.id);
          stdin.write(`${JSON.stringify(message)}\n`, (error) =>
            error ? setTimeout(reject, LAST_WORDS_MS, error) : resolve(),
          );
        }),
    }),
    resetLimit() {
      received = 0;
    },
  };
}
