import { join } from 'node:path';
import { messageOf } from '../../core/errors.ts';
import { type JsonObject, parseJson } from '../../core/json.ts';
import { noteSecretsIn } from './credentials.ts';
import { emptyTables, readTables } from './database.ts';
import { addGap, type Draft } from './draft.ts';
import { listDirectory, readJsonFile } from './host-files.ts';
import { objectAt, textAt, textsAt } from './values.ts';

export const STATE_DATABASE = 'state/openclaw.sqlite';

const TABLES = [
  'exec_approvals_config',
  'channel_pairing_allow_entries',
  'config_machine_state',
  'device_pairing_paired',
  'device_auth_tokens',
  'mcp_oauth_stores',
  'secret_store_entries',
] as const;

/** What OpenClaw keeps outside `openclaw.json` that bears on safety. */
export interface StoredState {
  /** The exec approvals document, as it is stored in the database. */
  approvals: string | undefined;
  /** The senders that were approved by pairing, by channel. */
  paired: Map<string, string[]>;
  /** Where `openclaw plugins install` put each plugin. */
  installPaths: string[];
}

/** Also notes the credentials that it passes, and paired nodes as a gap. */
export async function readStoredState(draft: Draft): Promise<StoredState> {
  const { dir } = draft.user.state;
  const file = join(dir, STATE_DATABASE);
  const tables = await readTables(file, TABLES).catch((error: unknown) => {
    const detail = `Cannot read ${file} (${messageOf(error)}), which holds exec approvals, pairings and plugin installs.`;
    addGap(draft, 'state-database', detail);
    return emptyTables(TABLES);
  });
  noteSecretsIn(draft, tables);
  for (const row of tables.secret_store_entries) noteSecretsIn(draft, { secret: row.value });

  const devices = [...tables.device_pairing_paired, ...Object.values(await readJsonFile(dir, 'devices/paired.json'))];
  const roles = (device: unknown): string[] =>
    [
      textAt(device, 'role') ?? [],
      textsAt(device, 'roles'),
      textsAt(parseJson(textAt(device, 'roles_json') ?? '')),
    ].flat();
  const nodes = devices.filter((device) => roles(device).includes('node')).length;
  if (nodes > 0) addGap(draft, 'nodes', `The agent can reach paired nodes (${nodes}), which the copy does not have.`);

  const index = tables.config_machine_state.find((row) => row.state_key === 'plugins.installedIndex');
  const installs = [
    objectAt(parseJson(textAt(index, 'value_json') ?? ''), 'index', 'installRecords'),
    objectAt(await readJsonFile(dir, 'plugins/installs.json'), 'installRecords'),
    objectAt(draft.user.config, 'plugins', 'installs'),
  ];
  const approvals = tables.exec_approvals_config.find((row) => row.config_key === 'current');
  return {
    approvals: textAt(approvals, 'raw_json'),
    paired: await pairedSenders(draft, tables.channel_pairing_allow_entries),
    installPaths: installs.flatMap(Object.values).flatMap((record) => textAt(record, 'installPath') ?? []),
  };
}

async function pairedSenders({ user }: Draft, rows: JsonObject[]): Promise<Map<string, string[]>> {
  const { dir } = user.state;
  const channels = Object.keys(objectAt(user.config, 'channels'));
  const paired = new Map<string, string[]>();
  const add = (channel: string, senders: string[]): unknown =>
    paired.set(channel, [...(paired.get(channel) ?? []), ...senders]);
  for (const row of rows) add(String(row.channel_key), [String(row.entry)]);
  for (const { name } of await listDirectory(join(dir, 'credentials'))) {
    if (!name.endsWith('-allowFrom.json')) continue;
    const senders = textsAt(await readJsonFile(dir, `credentials/${name}`), 'allowFrom');
    for (const channel of channels.filter((id) => name.startsWith(`${id}-`))) add(channel, senders);
  }
  return paired;
}
