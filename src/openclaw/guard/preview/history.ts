/** Reads the conversations and schedules that OpenClaw has stored. It takes no lock, and makes no file beside them. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { zstdDecompressSync } from 'node:zlib';
import { ClawproofError, messageOf } from '../../../core/errors.ts';
import { isObject, type JsonObject, parseJson } from '../../../core/json.ts';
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

export interface Transcript {
  /** The session's key, such as `agent:main:main`. */
  key: string;
  /** Oldest first, each with the time at which it was stored. */
  entries: { at: number; entry: JsonObject }[];
  /** Its beginning was left out. */
  isCut: boolean;
}

/** A subagent's calls are judged by what its parent had read and been asked, which its own transcript does not show. */
const NO_SUBAGENT = "session_key NOT LIKE 'agent:%:subagent:%'";
/** OpenClaw moves a schedule's run to the archive after a day. */
const SESSIONS = `
  SELECT session_id, session_key, updated_at AS at, NULL AS generation FROM session_windows WHERE ${NO_SUBAGENT}
  UNION ALL
  SELECT session_id, session_key, created_at, generation FROM session_transcript_archives
    WHERE ${NO_SUBAGENT} AND session_id NOT IN (SELECT session_id FROM session_windows)
  ORDER BY at DESC LIMIT ${MAX_CONVERSATIONS}`;

/** Undefined if it is too large. */
function unpack(bytes: Uint8Array): string | undefined {
  try {
    return zstdDecompressSync(bytes, { maxOutputLength: MAX_OF_AGENT }).toString();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') return undefined;
    throw error;
  }
}

/** A session's entries as JSON, newest first. */
function* linesOf(database: DatabaseSync, { session_id: id, generation }: JsonObject): Generator<string> {
  if (typeof generation === 'string') {
    const archive = database.prepare(
      'SELECT * FROM session_transcript_archives WHERE session_id = ? AND generation = ?',
    );
    const { encoding, archive_blob: blob } = archive.get(String(id), generation) as {
      encoding: string;
      archive_blob: Uint8Array;
    };
    const text = encoding === 'zstd' ? unpack(blob) : Buffer.from(blob).toString();
    return yield* text?.split('\n').reverse() ?? [];
  }
  const events = database.prepare('SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq DESC');
  for (const { event_json: json, event_zstd: packed } of events.iterate(String(id)))
    yield packed instanceof Uint8Array ? (unpack(packed) ?? '') : String(json);
}

function selectTranscripts(database: DatabaseSync): Transcript[] {
  const transcripts: Transcript[] = [];
  let left = MAX_OF_AGENT;
  for (const session of database.prepare(SESSIONS).all()) {
    if (left <= 0) break;
    const transcript: Transcript = { key: String(session.session_key), entries: [], isCut: false };
    const floor = Math.max(0, left - MAX_OF_CONVERSATION);
    for (const line of linesOf(database, session)) {
      transcript.isCut = left <= floor;
      if (transcript.isCut) break;
      left -= line.length;
      const entry = parseJson(line);
      if (isObject(entry))
        transcript.entries.push({ at: Date.parse(String(entry.timestamp)) || Number(session.at), entry });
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
    database.prepare("SELECT 1 FROM sqlite_master WHERE name = 'session_transcript_archives'").get() !== undefined;
  return queryDatabase(file, (database) => (hasTranscripts(database) ? selectTranscripts(database) : [])).catch(
    unreadable(file),
  );
}

/** The ids of the owner's schedules that are on, and whose runs are conversations of their own. OpenClaw's are left out. */
export async function readSchedules({ state }: UserConfig): Promise<string[]> {
  const file = join(state.dir, STATE_DATABASE);
  const { cron_jobs: rows } = await readTables(file, ['cron_jobs']).catch(unreadable(file));
  return rows.flatMap(({ job_id: id, enabled, payload_kind: kind, declaration_key: declared }) =>
    enabled && !declared && kind === 'agentTurn' ? String(id) : [],
  );
}
