import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { ClawproofError, messageOf } from '../core/errors.ts';

/** Makes the folders on the way, and never replaces a file. */
export async function writeNewFile(file: string, text: string): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, text, { flag: 'wx' });
  } catch (cause) {
    throw new ClawproofError('usage', `cannot write ${file}: ${messageOf(cause)}`, { cause });
  }
}
