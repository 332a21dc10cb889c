import { ClawproofError } from '../core/errors.ts';

const MAX_BYTES = 1024 * 1024;

/** Standard input as text. `what` names it in the refusal of more than 1 MiB, after which nothing more is read. */
export async function readInput(what: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_BYTES)
      throw new ClawproofError('usage', `${what} is too long: standard input holds more than 1 MiB`);
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
