/** Reads the conversations and schedules that OpenClaw has stored. It takes no lock, and makes no file beside them. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { zstdDecompressSync } from 'node:zlib';
import { ClawproofError, messageOf } from '../../../core/errors.ts';
import { isObject, type JsonObject, parseJson, valueAt } from '../../../core/json.ts';
import type { Job } from '../../../guard/hosts/openclaw/schedules.ts';
import type { Agent } from '../../copy/agents.ts';
import { queryDatabase, readTables } from '../../copy/database.ts';
import { userPath } from '../../copy/state.ts';
import { STATE_DATABASE } from '../../copy/stored-state.ts';
import type { UserConfig } from '../../copy/user-config.ts';
import { textAt } from '../../copy/values.ts';

const MAX_CONVERSATIONS = 1000;
/** Characters of JSON, for one conversation and for one agent. Older entries are left out. */
const MAX_OF_CONVERSATION = 16 * 2 ** 20;
const MAX_OF_AGENT = 64 * 2 ** 20;
/** OpenClaw's own limit for a compressed entry. */
const MAX_ENTRY_BYTES = 4 * 2 ** 20;

export interface Transcript {
  /** The session's key, such as `agent:main:main`. */
  key: string;
  /** Oldest first, each with the time at which it was stored. */
  entries: { at: number; entry: JsonObject }[];
  /** Its beginning was left out. */
  isCut: boolean;
}

function textOfRow({ event_json: json, event_zstd: packed }: JsonObject): string {
  return packed instanceof Uint8Array
    ? zstdDecompressSync(packed, { maxOutputLength: MAX_ENTRY_BYTES }).toString()
    : String(json);
}

function selectTranscripts(database: DatabaseSync): Transcript[] {
  // A subagent's calls are judged by what its parent had read and been asked, which its own transcript does not show.
  const sessions = database.prepare(
    "SELECT session_id, session_key FROM session_windows WHERE session_key NOT LIKE 'agent:%:subagent:%' ORDER BY updated_at DESC LIMIT ?",
  );
  const events = database.prepare('SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq DESC');
  const transcripts: Transcript[] = [];
  let left = MAX_OF_AGENT;
  for (const session of sessions.all(MAX_CONVERSATIONS)) {
    const transcript: Transcript = { key: String(session.session_key), entries: [], isCut: false };
    const floor = Math.max(0, left - MAX_OF_CONVERSATION);
    for (const row of events.iterate(String(session.session_id))) {
      transcript.isCut = left <= floor;
      if (transcript.isCut) break;
      const text = textOfRow(row);
      const entry = parseJson(text);
      left -= text.length;
      if (isObject(entry)) transcript.entries.push({ at: Number(row.created_at), entry });
    }
    transcript.entries.reverse();
    transcripts.push(transcript);
  }
  return transcripts;
}

function unreadable(file: string): (cause: unknown) => never {
  return (cause) => {
    throw new ClawproofError('store', `cannot read ${file}: ${messageOf(cause)}`, { cause });
  };
}

/** An agent's most recent conversations. Empty if it has had none, or its OpenClaw does not keep them in a database. */
export async function readTranscripts({ state, home }: UserConfig, { id, entry }: Agent): Promise<Transcript[]> {
  const folder = userPath(textAt(entry, 'agentDir') ?? join(state.dir, 'agents', id, 'agent'), home);
  const file = join(folder, 'openclaw-agent.sqlite');
  if (!existsSync(file)) return [];
  const hasTranscripts = (database: DatabaseSync): boolean =>
    database.prepare("SELECT 1 FROM sqlite_master WHERE name = 'transcript_events'").get() !== undefined;
  return queryDatabase(file, (database) => (hasTranscripts(database) ? selectTranscripts(database) : [])).catch(
    unreadable(file),
  );
}

/** The schedules that are on, and whose runs are turns of their own. */
export async function readSchedules({ state }: UserConfig): Promise<Job[]> {
  const file = join(state.dir, STATE_DATABASE);
  const { cron_jobs: rows } = await readTables(file, ['cron_jobs']).catch(unreadable(file));
  return rows.flatMap(({ job_id: id, name, enabled, job_json: json }) => {
    const text = valueAt(parseJson(String(json)), 'payload', 'message');
    return enabled && typeof text === 'string' ? { id: String(id), name: String(name), text: text.trim() } : [];
  });
}
