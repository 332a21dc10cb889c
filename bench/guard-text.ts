/** Prose from a vocabulary of 30,000 words, with a link or an address about every 600 characters. */
export function prose(length: number, seed = 1): string {
  const random = (below: number): number => (seed = (seed * 48_271) % 2_147_483_647) % below;
  const words: string[] = [];
  for (let size = 0; size < length; size += words.at(-1)!.length + 1) {
    const word = (random(30_000) + 50_000).toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'.charAt(Number(digit)));
    const kind = random(240);
    words.push(kind === 0 ? `https://${word}.example/${random(1e6)}` : kind === 1 ? `${word}@mail.example` : word);
  }
  return words.join(' ');
}

/** Processor time, so that other work on the machine does not count. */
export function timed(work: () => void): number {
  const start = process.threadCpuUsage();
  work();
  const { user, system } = process.threadCpuUsage(start);
  return (user + system) / 1000;
}
