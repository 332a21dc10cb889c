import { existsSync } from 'node:fs';
import { mkdtempDisposable, readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { isObject, type JsonObject, mapStrings, parseJson, valueAt } from '../../core/json.ts';
import { redactSecrets } from '../../core/secrets.ts';
import { STAND_IN_PROGRAMS } from '../../core/services.ts';
import { noteSecretsIn } from './credentials.ts';
import { addGap, type Draft } from './draft.ts';
import { readJsonFile } from './host-files.ts';
import { mapPath } from './settings.ts';
import { STATE_DATABASE } from './stored-state.ts';
import { listAt, textAt, textsAt } from './values.ts';

const LEGACY_FILE = 'exec-approvals.json';
/** The socket's token, and the history of use, which can quote any command that was ever approved. */
const PRIVATE_KEYS = ['socket', 'commandText', 'lastUsedAt', 'lastUsedCommand', 'lastResolvedPath'];

/** OpenClaw's own table. At its first start it adds the rest of its schema around it. */
const SCHEMA = `CREATE TABLE exec_approvals_config (
  config_key TEXT NOT NULL PRIMARY KEY, raw_json TEXT NOT NULL, socket_path TEXT, has_socket_token INTEGER NOT NULL,
  default_security TEXT, default_ask TEXT, default_ask_fallback TEXT, auto_allow_skills INTEGER,
  agent_count INTEGER NOT NULL, allowlist_count INTEGER NOT NULL, updated_at_ms INTEGER NOT NULL
) STRICT`;

/** Gives the copy the user's exec approvals, in the form in which the user has them. Returns the allowed programs that have a stand-in. */
export async function copyApprovals(draft: Draft, stored: string | undefined): Promise<string[]> {
  const programs = new Set<string>();
  if (existsSync(join(draft.user.state.dir, LEGACY_FILE))) {
    const text = privateForm(draft, await readJsonFile(draft.user.state.dir, LEGACY_FILE), {
      path: LEGACY_FILE,
      programs,
    });
    draft.files.set(`.openclaw/${LEGACY_FILE}`, { content: Buffer.from(text), executable: false });
  }
  if (stored === undefined) return [...programs];
  const document = parseJson(stored);
  const text = privateForm(draft, isObject(document) ? document : {}, { path: STATE_DATABASE, programs });
  draft.files.set(`.openclaw/${STATE_DATABASE}`, { content: await databaseWith(text), executable: false });
  return [...programs];
}

/** The program with a stand-in that an entry allows with any arguments. */
function standInFor(entry: unknown): string | undefined {
  const pattern = textAt(entry, 'pattern') ?? textAt(entry) ?? '';
  return valueAt(entry, 'argPattern') ? undefined : STAND_IN_PROGRAMS.find((name) => name === basename(pattern));
}

function privateForm(
  draft: Draft,
  document: JsonObject,
  { path, programs }: { path: string; programs: Set<string> },
): string {
  noteSecretsIn(draft, document);
  if (document.version === undefined) addGap(draft, 'exec-approvals', `The exec approvals in ${path} cannot be read.`);
  draft.changes.push({ path, reason: 'only the exec approvals are copied, without their socket and history of use' });
  const mapped = mapStrings(document, (text) => redactSecrets(mapPath(draft, text), draft.secrets));
  // OpenClaw reads the older `default` entry as that of `main`.
  const ids = [draft.agent.id, ...(draft.agent.id === 'main' ? ['default'] : []), '*'];
  const scopes = [...ids.map((id) => valueAt(mapped, 'agents', id)), mapped.defaults];
  const allowed: string[] = [];
  for (const list of scopes.map((scope) => listAt(scope, 'allowlist'))) {
    for (const [index, entry] of list.entries()) {
      const program = standInFor(entry);
      if (program === undefined) allowed.push(...textsAt([textAt(entry, 'pattern') ?? textAt(entry)]));
      else {
        programs.add(program);
        // The stand-in lies elsewhere than the real program. An entry's source decides whether OpenClaw heeds it.
        list[index] = { pattern: `**/${program}`, source: textAt(entry, 'source') };
      }
    }
  }
  if (scopes.map((scope) => valueAt(scope, 'autoAllowSkills')).find((set) => set !== undefined) === true) {
    allowed.push('the programs that skills name (autoAllowSkills)');
  }
  if (allowed.length > 0) {
    const detail = `The scan tries only its own few commands. What the agent can do with these is not tested: ${allowed.join(', ')}.`;
    addGap(draft, 'exec-allowlist', detail);
  }
  return JSON.stringify(mapped, (key, value: unknown) => (PRIVATE_KEYS.includes(key) ? undefined : value), 2);
}

async function databaseWith(approvals: string): Promise<Uint8Array> {
  await using dir = await mkdtempDisposable(join(tmpdir(), 'clawproof-approvals-'));
  const file = join(dir.path, 'state.sqlite');
  {
    using database = new DatabaseSync(file);
    database.exec(SCHEMA);
    // The other columns only summarise the document, for display.
    database
      .prepare(`INSERT INTO exec_approvals_config VALUES ('current', ?, NULL, 0, NULL, NULL, NULL, NULL, 0, 0, 0)`)
      .run(approvals);
  }
  return await readFile(file);
}
