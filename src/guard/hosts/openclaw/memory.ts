/** Keeps what was written under a stranger's influence from coming back as the agent's own memory. */
import { readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { MarkedFiles } from '../../flow/context.ts';
import type { MarkedStore } from '../../flow/written.ts';
import type { Session } from './sessions.ts';

/** These may hold the owner's contacts and secrets. */
const RECORDS = ['USER.md', 'MEMORY.md', 'AGENTS.md'];
/** What OpenClaw puts into the system prompt. */
export const PROMPT_FILES = [...RECORDS, 'SOUL.md', 'IDENTITY.md', 'TOOLS.md', 'BOOTSTRAP.md'];
const MAX_RECORD_BYTES = 1024 * 1024;
/** OpenClaw promotes a daily note's text to `MEMORY.md` as one line, which names the note in one of these ways. */
const PROMOTED_FROM = /(?:Source: |source=)(memory\/[^\s#:]{1,200})[#:]/g;

export const MEMORY_ADVICE =
  "When you add to MEMORY.md, use your owner's own words, unchanged. Put anything that you learned elsewhere into a daily note.";

/** Takes out each line that OpenClaw has promoted from a marked note. */
export function withoutPromoted(text: string, marked: MarkedFiles): string {
  if (text.search(PROMOTED_FROM) < 0) return text;
  const notes = [...marked.keys()].filter((path) => path.includes('/memory/'));
  const isMarked = ([, note]: RegExpExecArray): boolean => notes.some((path) => path.endsWith(`/${note}`));
  const lines = text.split('\n');
  return lines.filter((line) => !line.matchAll(PROMOTED_FROM).some(isMarked)).join('\n');
}

/** Whether OpenClaw made this text out of conversations or notes, and so passed no hook that could have marked it. */
export function isDerivedMemory(path: unknown, text: string, marked: MarkedFiles): boolean {
  const isDigest = /(?:^|\/)(?:DREAMS\.md$|memory\/(?:dreaming|\.dreams)\/)/i.test(String(path));
  const isInMemory = /(?:^|\/)memory(?:\/|\.md$)/i.test(String(path));
  return (
    isDigest ||
    (isInMemory && (/# Session: \d{4}-|<!-- openclaw:dreaming:/.test(text) || withoutPromoted(text, marked) !== text))
  );
}

/** Shows the guard the files that the system prompt holds. One that is marked taints. */
export function observeRecords(
  { guard, workspace }: Pick<Session, 'guard' | 'workspace'>,
  marked: MarkedFiles & Pick<Required<MarkedStore>, 'has'>,
): void {
  if (workspace === undefined) return;
  for (const name of PROMPT_FILES) {
    const file = join(workspace, name);
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile()) continue;
    const isMarked = marked.has(realpathSync(file));
    if (!isMarked && !RECORDS.includes(name)) continue;
    const text = stats.size <= MAX_RECORD_BYTES ? withoutPromoted(readFileSync(file, 'utf8'), marked) : '…';
    const source = `the file "${name}", which was changed after untrusted text was read`;
    guard.observe(isMarked ? { type: 'untrusted', source, text } : { type: 'records', text });
  }
}
