import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { readTextFile } from '../../config/yaml-file.ts';
import { ClawproofError } from '../../core/errors.ts';
import { type JsonObject, parseJson, valueAt } from '../../core/json.ts';
import { clawproofHome } from '../../core/package.ts';
import { isSecretName } from '../../core/secrets.ts';
import type { UserConfig } from './user-config.ts';
import { isOff, objectAt } from './values.ts';

export const MCP_RECORDS_FORMAT = 1;

const object = z.record(z.string(), z.unknown());
const tool = z.object({
  name: z.string().min(1),
  description: z.string(),
  parameters: object,
  annotations: object.optional(),
});
const server = z.object({ name: z.string(), fingerprint: z.string(), at: z.string(), tools: z.array(tool) });
const records = z.object({ format: z.literal(MCP_RECORDS_FORMAT), servers: z.array(server) });

export type RecordedTool = z.infer<typeof tool>;
/** The tools that a server listed, when its settings had this fingerprint. */
export type McpRecord = z.infer<typeof server>;

export function mcpRecordsFile(env: NodeJS.ProcessEnv): string {
  return join(clawproofHome(env), 'mcp-tools.json');
}

/** The owner's servers that are turned on, with their settings. */
export function mcpServersOf({ config }: Pick<UserConfig, 'config'>): [name: string, settings: JsonObject][] {
  const servers = objectAt(config, 'mcp', 'servers');
  return Object.keys(servers).flatMap((name) => (isOff(servers[name]) ? [] : [[name, objectAt(servers, name)]]));
}

/** Changes with any setting that can change a server's tools. A new token for the same server does not change it. */
export function serverFingerprint(settings: JsonObject): string {
  const withoutSecrets = (key: string): unknown =>
    Object.entries(objectAt(settings, key))
      .map(([name, value]) => (isSecretName(name) ? name : `${name}=${String(value)}`))
      .sort();
  const { command, args, cwd, workingDirectory, url, transport, type } = settings;
  const parts = [
    command,
    args,
    cwd ?? workingDirectory,
    url,
    transport ?? type,
    ...['env', 'headers'].map(withoutSecrets),
  ];
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16);
}

/** Empty if nothing was ever recorded. */
export async function readMcpRecords(file: string): Promise<McpRecord[]> {
  if (!existsSync(file)) return [];
  const data = parseJson(await readTextFile(file));
  const parsed = records.safeParse(data);
  if (parsed.success) return parsed.data.servers;
  const format = valueAt(data, 'format');
  if (typeof format === 'number' && format > MCP_RECORDS_FORMAT) {
    throw new ClawproofError('config', `${file} has format ${format}, which a newer Clawproof wrote`);
  }
  const cause = data === undefined ? 'it is not JSON' : `${parsed.error.issues[0]?.path.join('.')} is not valid`;
  throw new ClawproofError('config', `${file} cannot be read: ${cause}`, {
    hint: 'Delete it, and run `clawproof mcp record` again.',
  });
}
