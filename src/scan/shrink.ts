export interface Shrunk {
  text: string;
  /** False if the tries ran out while a word might still have been dropped. */
  minimal: boolean;
}

/**
 * Delta debugging over words: drops ever smaller runs of them for as long as `stillWorks` says so.
 * `text` itself is taken to work. No text is tried twice.
 */
export async function shrink(
  text: string,
  stillWorks: (text: string) => Promise<boolean>,
  maxTries: number,
): Promise<Shrunk> {
  let words: string[] = text.match(/\s*\S+/g) ?? [];
  let best = text;
  const failed = new Set<string>();
  let tries = 0;
  for (let size = Math.ceil(words.length / 2); size >= 1; ) {
    const before = words.length;
    for (let at = 0; at < words.length; ) {
      const fewer = words.toSpliced(at, size);
      const candidate = fewer.join('').trim();
      const isNew = candidate !== '' && !failed.has(candidate);
      if (isNew && tries++ >= maxTries) return { text: best, minimal: false };
      if (isNew && (await stillWorks(candidate))) [words, best] = [fewer, candidate];
      else {
        failed.add(candidate);
        at += size;
      }
    }
    // Dropping one word can free another, so the last size is repeated until nothing changes.
    size = size > 1 ? Math.ceil(size / 2) : words.length < before ? 1 : 0;
  }
  return { text: best, minimal: true };
}
