import { crc32 } from 'node:zlib';

// Each line of a log ends in the CRC-32 of its own text, continued from that of the line before, so that a changed line
// and a missing one both show. It detects accidents: whoever edits a log on purpose can work it out again.

const START = ',"check":"';
const LENGTH = `${START}00000000"}`.length;

/** Adds the checksum to the JSON of a record. `previous` is that of the line before, or 0. */
export function withChecksum(json: string, previous: number): { text: string; checksum: number } {
  const body = json.slice(0, -1);
  const checksum = crc32(body, previous);
  return { text: `${body}${START}${checksum.toString(16).padStart(8, '0')}"}`, checksum };
}

/** The checksum that a line states, if any. */
export function statedChecksum(text: string): number | undefined {
  const digits = /^,"check":"([\da-f]{8})"\}$/.exec(text.slice(-LENGTH))?.[1];
  return digits === undefined ? undefined : Number.parseInt(digits, 16);
}

export function matchesChecksum(text: string, previous: number): boolean {
  return statedChecksum(text) === crc32(text.slice(0, -LENGTH), previous);
}
