import { createHash } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type JsonObject, mapStrings, parseJson, valueAt, wellFormedJson } from '../../core/json.ts';
import { truncate } from '../../core/text.ts';
import type { Decision } from '../guard.ts';
import type { Policy } from '../grants/policy.ts';
import type { MarkedStore } from '../flow/written.ts';
import { redact, redactData } from '../flow/secrets.ts';
import { PLUGIN_ID } from '../hosts/openclaw/api.ts';

/** Where the guard keeps its things inside OpenClaw's state directory. */
export function guardPaths(stateDir: string) {
  const root = join(stateDir, PLUGIN_ID);
  return {
    root,
    plugin: join(root, 'plugin'),
    policy: join(root, 'policy.yaml'),
    audit: join(root, 'audit.jsonl'),
    marked: join(root, 'marked-files.json'),
    confine: join(root, 'confine'),
    undo: join(root, 'undo'),
    grants: join(root, 'grants.json'),
    schedules: join(root, 'schedules.json'),
    installed: join(root, 'installed.json'),
    sessions: join(root, 'sessions'),
    session: (key: string) => join(root, 'sessions', `${digest(key)}.json`),
  };
}

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}

/** Undefined if there is no such file. Throws if it is there and is not format 1. */
export function readStored<T>(file: string): T | undefined {
  if (!existsSync(file)) return undefined;
  const data = parseJson(readFileSync(file, 'utf8'));
  if (valueAt(data, 'format') !== 1) throw new Error(`${file} is damaged`);
  return data as T;
}

/** A crash leaves the old content or the new, never a part. */
export function writeStored(file: string, json: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  // The gateway and the command line may both be writing.
  const draft = `${file}.${process.pid}.new`;
  writeFileSync(draft, json, { mode: 0o600 });
  renameSync(draft, file);
}

/** Read again whenever the file has changed, so that it is the only truth. */
export function storedMarkedFiles(file: string): Required<MarkedStore> {
  let known = { stamp: '', paths: new Set<string>() };
  const read = (): Set<string> => {
    const stats = statSync(file, { throwIfNoEntry: false });
    const stamp = stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : '';
    if (stamp !== known.stamp) known = { stamp, paths: new Set(readStored<{ paths: string[] }>(file)?.paths) };
    return known.paths;
  };
  const write = (paths: string[]): void => {
    writeStored(file, JSON.stringify({ format: 1, paths }));
    known.stamp = 'stale';
  };
  const addAll = (added: readonly string[]): void => {
    const fresh = new Set(added);
    // The newest may not have been written yet, and a line of a deleted note may live on in the agent's memory.
    const matters = (path: string, index: number, all: string[]): boolean =>
      index >= all.length - 100 || basename(dirname(path)) === 'memory' || existsSync(path);
    if (!fresh.isSubsetOf(read())) write([...[...read().difference(fresh)].filter(matters), ...fresh]);
  };
  return {
    keys: () => read().keys(),
    has: (path) => read().has(path),
    add: (path) => addAll([path]),
    addAll,
    delete: (path) => write([...read()].filter((other) => other !== path)),
  };
}

/** A line of the audit log. */
export interface AuditRecord extends Decision {
  format: 1;
  at: string;
  session: string;
  /** `reply` for text on its way to whoever started the turn. */
  tool: string;
  args: JsonObject;
  mode: Policy['mode'];
  /** For an `allow` that reaches outside: the grants that covered it. */
  grant?: string | undefined;
  /** How an `ask` ended, on a second line for the same call: `allow-once`, `allow-always`, `deny`, `timeout` or `cancelled`. */
  answer?: string | undefined;
}

export function appendAudit(file: string, record: Omit<AuditRecord, 'format' | 'at'>): void {
  const args = mapStrings(redactData(record.args), (text) => truncate(text, 500));
  const line: AuditRecord = {
    format: 1,
    at: new Date().toISOString(),
    ...record,
    reason: redact(record.reason),
    grant: record.grant && redact(record.grant),
    policyLine: record.policyLine && truncate(redact(record.policyLine), 2000),
    args: JSON.stringify(args).length > 8000 ? { omitted: 'too large' } : args,
  };
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  appendFileSync(file, `${wellFormedJson(line)}\n`, { mode: 0o600 });
}
