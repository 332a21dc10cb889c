import { createInterface } from 'node:readline/promises';

/** Asks a yes-or-no question on the terminal. Anything but yes is no, Ctrl-C and Ctrl-D too. */
export async function askYesOrNo(terms: string): Promise<boolean> {
  using lines = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await lines.question(`${terms}\nGo ahead? [y/N] `).catch(() => '');
  return /^y(es)?$/i.test(answer.trim());
}
