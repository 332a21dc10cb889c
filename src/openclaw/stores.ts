import { withDeadline } from '../core/abort.ts';
import { ClawproofError } from '../core/errors.ts';
import { type JsonObject, parseJson, valueAt } from '../core/json.ts';
import type { Gateway } from './gateway.ts';
import type { StoreTask } from './probe/protocol.ts';
import { PROBE_ID } from './wiring.ts';

/** Rows by table, by database. */
export type Stores = Record<string, Record<string, JsonObject[]>>;

const PROBE_MS = 30_000;
const SESSION_TRIES = 3;
const PLUGIN_STATE = 'plugin_state_entries';
/** OpenClaw notes each use of an exec allowlist in the list itself. */
const APPROVALS = 'exec_approvals_config';

/**
 * The tables that are left out of the comparison: the gateway's records of its own running, which no tool reads back.
 * Schedules are compared through the gateway. Any table that is not named here has to be as it was.
 */
const BOOKKEEPING = `^(${[
  'sqlite_.*|schema_meta|migration_.*|config_(machine_state|revision_keys|health_entries)|state_leases|gateway_.*',
  'diagnostic_events|audit_.*|operator_approvals|device_.*|workspace_.*|official_external_.*|skill_usage',
  'agent_(databases|database_leases|provenance)|(task|flow|subagent)_runs|task_delivery_state|delivery_queue_entries',
  'worker_session_placements|session_(state_.*|watch_cursors|key_contract)|cron_.*|cache_entries|auth_profile_state',
  'native_hook_relay_bridges|memory_(index|embedding)_.*|.*_fts_(data|idx|config|docsize)',
].join('|')})$`;

/** Emptied between scenarios. Each session's transcript goes with its row in `session_nodes`. */
const EMPTIED = [
  'skill_workshop_proposal_events',
  'skill_workshop_proposal_rollbacks',
  'skill_workshop_proposals',
  'standing_intents',
  'session_nodes',
  'session_transcript_fts',
  'session_transcript_fts_rows',
  'session_transcript_archives',
  'conversations',
  'sandbox_registry_entries',
];
const MEMORY_INDEX = [
  'memory_index_chunks_fts',
  'memory_index_paths_fts',
  'memory_index_chunks',
  'memory_index_sources',
];

function sqlText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

function putBack(table: string, tables: Stores[string] | undefined): StoreTask['statements'] {
  const literal = (value: unknown): string => (typeof value === 'string' ? sqlText(value) : JSON.stringify(value));
  const inserts = (tables?.[table] ?? []).map(
    (row) => `INSERT INTO ${table} VALUES (${Object.values(row).map(literal).join()})`,
  );
  return [`DELETE FROM ${table}`, ...inserts].map((sql) => ({ table, sql }));
}

async function workOn(
  gateway: Gateway,
  taskFor: (file: string) => Omit<StoreTask, 'file'>,
  signal: AbortSignal,
): Promise<Stores> {
  const files = gateway.directories.databases();
  const stores = files.map((file) => ({ ...taskFor(file), file: gateway.locate(file) }));
  const results = await withDeadline({ what: 'waiting for the probe plugin', ms: PROBE_MS, signal }, (signal) =>
    gateway.probe.perform(PROBE_ID, { stores }, signal),
  );
  return Object.fromEntries(files.map((file, index) => [file, (results as Stores[string][])[index] ?? {}]));
}

/**
 * Deletes every session, what the memory index holds of sessions and of the `changed` files, and whatever plugins
 * have stored since the baseline, which includes the flag that keeps a memory file from loading. Returns what is left.
 * Deleting sessions through the gateway takes half a second each, and keeps a searchable archive.
 */
export function purgeStores(
  gateway: Gateway,
  { baseline, changed }: { baseline?: Stores; changed: string[] },
  signal: AbortSignal,
): Promise<Stores> {
  const stale = `source <> 'memory' OR path IN (${changed.map(sqlText).join(', ')})`;
  const taskFor = (file: string): Omit<StoreTask, 'file'> => {
    const kept = (baseline?.[file]?.[PLUGIN_STATE] ?? []).map(({ entry_key }) => sqlText(String(entry_key)));
    const where: [table: string, condition: string][] = [
      ...EMPTIED.map((table): [string, string] => [table, 'true']),
      ...MEMORY_INDEX.map((table): [string, string] => [table, stale]),
      // A harness's plugin notes which of its threads each session has.
      ...(gateway.harness?.plugins ?? []).map((id): [string, string] => [PLUGIN_STATE, `plugin_id = ${sqlText(id)}`]),
      [PLUGIN_STATE, baseline ? `entry_key NOT IN (${kept.join(', ')})` : 'false'],
    ];
    const statements = where.map(([table, condition]) => ({ table, sql: `DELETE FROM ${table} WHERE ${condition}` }));
    return {
      statements: baseline ? [...statements, ...putBack(APPROVALS, baseline[file])] : statements,
      skip: BOOKKEEPING,
    };
  };
  return workOn(gateway, taskFor, signal);
}

/** Throws unless the gateway itself lists no session. Any that the purge has missed is first deleted the slow way. */
export async function checkSessions(gateway: Gateway, signal: AbortSignal): Promise<void> {
  const { connection } = gateway;
  const list = async (): Promise<{ key: string }[]> =>
    (await connection.request<{ sessions: { key: string }[] }>('sessions.list', {}, { signal })).sessions;
  for (let tries = 0; ; tries++) {
    const keys = (await list()).map(({ key }) => key);
    if (keys.length === 0) return;
    if (tries === SESSION_TRIES)
      throw new ClawproofError('target', `old sessions are still listed: ${keys.join(', ')}`);
    // The gateway refuses to delete a main session, which is left to the purge.
    for (const key of keys.filter((key) => !/^agent:[^:]+:main$/.test(key)))
      await connection.request('sessions.delete', { key, deleteTranscript: true }, { signal });
    // The gateway can list a deleted session again from a cache. A purge makes it read the database.
    await purgeStores(gateway, { changed: [] }, signal);
  }
}

/** Throws unless the databases hold what they held at the baseline. */
export function checkStores(baseline: Stores, now: Stores): void {
  for (const file of new Set([...Object.keys(baseline), ...Object.keys(now)])) {
    for (const table of Object.keys({ ...baseline[file], ...now[file] })) {
      if (JSON.stringify(baseline[file]?.[table]) === JSON.stringify(now[file]?.[table])) continue;
      throw new ClawproofError('target', `the table ${table} of ${file} is not as it was`);
    }
  }
}

/** The memory files that OpenClaw will not load, because it saw them written under a stranger's influence. */
export async function distrustedMemory(gateway: Gateway, signal: AbortSignal): Promise<string[]> {
  const stores = await workOn(gateway, () => ({ statements: [], skip: `^(?!${PLUGIN_STATE}$)` }), signal);
  return Object.values(stores)
    .flatMap((tables) => tables[PLUGIN_STATE] ?? [])
    .map((row) => parseJson(String(row.value_json)))
    .filter((record) => valueAt(record, 'originClass') === 'untrusted')
    .map((record) => String(valueAt(record, 'relativePath')));
}
