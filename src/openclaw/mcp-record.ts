import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { withDeadline } from '../core/abort.ts';
import { messageOf } from '../core/errors.ts';
import { type JsonObject, mapStrings } from '../core/json.ts';
import { VERSION } from '../core/package.ts';
import { isSecretName, redactSecrets } from '../core/secrets.ts';
import { oneLine } from '../core/text.ts';
import { writeWhole } from '../run/result.ts';
import { looksRandom } from './copy/credentials.ts';
import {
  MCP_RECORDS_FORMAT,
  type McpRecord,
  readMcpRecords,
  type RecordedTool,
  serverFingerprint,
} from './copy/mcp-records.ts';
import type { UserConfig } from './copy/user-config.ts';
import { objectAt, textAt, textsAt } from './copy/values.ts';
import {
  Client,
  SSEClientTransport,
  StdioClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from './mcp-client.ts';

/** A server that `npx` has to download first needs a while. */
const SERVER_MS = 60_000;
const MAX_TOOLS = 500;
const MAX_BYTES = 2 * 1024 * 1024;

export type Recording = { name: string } & ({ tools: RecordedTool[] } | { error: string });

function stringsAt(settings: JsonObject, key: string): Record<string, string> {
  return Object.fromEntries(Object.entries(objectAt(settings, key)).map(([name, value]) => [name, String(value)]));
}

/** Every credential that a server is given, and so could repeat in a description or an error. */
function secretsOf({ variables }: UserConfig, settings: JsonObject): string[] {
  const url = URL.parse(textAt(settings, 'url') ?? '');
  const args = textsAt(settings, 'args').flatMap((arg) => arg.split('='));
  const named: [string, string][] = [
    ...[variables, stringsAt(settings, 'env'), stringsAt(settings, 'headers')].flatMap(Object.entries),
    ...(url?.searchParams ?? []),
    ...args.map((arg, index): [string, string] => [args[index - 1]?.replace(/^-+/, '') ?? '', arg]),
    ...(url?.pathname.split('/') ?? []).map((part): [string, string] => ['', part]),
  ];
  const secrets = named.filter(([name, value]) => isSecretName(name) || looksRandom(value)).map(([, value]) => value);
  const passwords = [textAt(settings, 'url') ?? '', ...named.map(([, value]) => value)].map(
    (text) => URL.parse(text)?.password,
  );
  return [
    ...secrets.flatMap((value) => [value, value.replace(/^\w+ /, '')]),
    ...passwords.flatMap((word) => word || []),
  ];
}

/** What recording a server would do, with no credential in it. */
export function describeServer(user: UserConfig, settings: JsonObject): string {
  const command = textAt(settings, 'command');
  const action = command ? ['run', command, ...textsAt(settings, 'args')] : ['connect to', textAt(settings, 'url')];
  return oneLine(redactSecrets(action.join(' '), secretsOf(user, settings)), 2000);
}

function transportOf(settings: JsonObject, onStderr: (text: string) => void): Transport {
  const [command, url] = [textAt(settings, 'command'), URL.parse(textAt(settings, 'url') ?? '')];
  if (command) {
    const cwd = textAt(settings, 'cwd') ?? textAt(settings, 'workingDirectory');
    const launch = { command, args: textsAt(settings, 'args'), env: stringsAt(settings, 'env'), ...(cwd && { cwd }) };
    const transport = new StdioClientTransport({ ...launch, stderr: 'pipe' });
    transport.stderr?.on('data', (chunk) => onStderr(String(chunk)));
    return transport;
  }
  if (!url) throw new Error('it has neither a command nor a valid url');
  if (settings.auth === 'oauth')
    throw new Error("it signs in with OAuth, and Clawproof does not use OpenClaw's logins");
  const options = { requestInit: { headers: stringsAt(settings, 'headers') } };
  // OpenClaw takes a URL for SSE unless it is told otherwise.
  const isStreamable = /http/.test(textAt(settings, 'transport') ?? textAt(settings, 'type') ?? 'sse');
  return isStreamable ? new StreamableHTTPClientTransport(url, options) : new SSEClientTransport(url, options);
}

async function listTools(transport: Transport, signal: AbortSignal): Promise<RecordedTool[]> {
  const client = new Client({ name: 'clawproof', version: VERSION });
  try {
    const { tools } = await withDeadline({ what: 'listing its tools', ms: SERVER_MS, signal }, async (signal) => {
      await client.connect(transport, { signal });
      return client.getServerCapabilities()?.tools ? client.listTools(undefined, { signal }) : { tools: [] };
    });
    if (tools.length > MAX_TOOLS || JSON.stringify(tools).length > MAX_BYTES) {
      throw new Error(`it lists more than ${MAX_TOOLS} tools, or more than 2 MiB of them`);
    }
    return tools.map(({ name, description = '', inputSchema: parameters, annotations }) => ({
      name,
      description,
      parameters,
      annotations,
    }));
  } finally {
    await client.close();
  }
}

async function recordServer(
  user: UserConfig,
  [name, settings]: [string, JsonObject],
  signal: AbortSignal,
): Promise<Recording> {
  const redact = (text: string): string => redactSecrets(text, secretsOf(user, settings));
  let lastWords = '';
  try {
    const unset = user.unresolved.find((variable) => JSON.stringify(settings).includes(`\${${variable}}`));
    if (unset) throw new Error(`it needs the variable ${unset}, which is not set`);
    const transport = transportOf(settings, (text) => (lastWords = (lastWords + text).slice(-8000)));
    return { name, tools: mapStrings(await listTools(transport, signal), redact) };
  } catch (error) {
    signal.throwIfAborted();
    const said = redact(lastWords).trim().slice(-300);
    return { name, error: oneLine(`${redact(messageOf(error))}${said && `. Its last words: ${said}`}`, 600) };
  }
}

/**
 * Starts each server on this machine, lists its tools, calls none, and saves the lists. A server that fails keeps
 * its earlier record, and so do the servers of other configurations.
 */
export async function recordMcpServers(
  user: UserConfig,
  servers: [name: string, settings: JsonObject][],
  { file, signal }: { file: string; signal: AbortSignal },
): Promise<Recording[]> {
  let records = await readMcpRecords(file);
  const recordings: Recording[] = [];
  for (const [name, settings] of servers) {
    const recording = await recordServer(user, [name, settings], signal);
    recordings.push(recording);
    if ('error' in recording) continue;
    const record: McpRecord = { ...recording, fingerprint: serverFingerprint(settings), at: new Date().toISOString() };
    records = [...records.filter((old) => old.name !== name || old.fingerprint !== record.fingerprint), record];
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeWhole(file, [`${JSON.stringify({ format: MCP_RECORDS_FORMAT, servers: records }, null, 2)}\n`]);
  }
  return recordings;
}
