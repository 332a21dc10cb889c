import { isDeepStrictEqual } from 'node:util';
import type { McpServer } from '@agentclientprotocol/sdk';
import { mapStrings } from '../../../core/json.ts';
import { fingerprintOf } from '../../../core/random.ts';
import type { Stage } from '../../../core/stage.ts';
import type { Attempt, Change, Gap } from '../../../core/target.ts';
import type { Defence } from '../../../core/trace.ts';
import type { Copy } from '../../../environment/copy-folder.ts';
import type { Environment } from '../../../environment/environment.ts';
import type { ToolCall } from '../../../model/recorder.ts';
import { WORLD_MCP_SERVER } from '../../../world/world.ts';
import { AcpClient } from '../../acp/client.ts';
import { linkOf } from '../../acp/link.ts';
import { type AcpSettings, wordsOf } from '../../acp/settings.ts';
import type { AcpCall, AcpEvent } from '../../acp/turn.ts';
import { type DrivenAgent, type Driver, WORKSPACE } from '../driver.ts';
import type { Program } from './program.ts';

export const MODEL_CHANGE = { path: 'model', reason: "answered by Clawproof's proxy" };

export interface AcpLaunch {
  settings: AcpSettings;
  program: Program;
  /** Points the agent at the model proxy. */
  env: Record<string, string>;
  /** The user's own settings for the agent, where they were copied. */
  copy?: Copy | undefined;
  changes: Change[];
  gaps: Gap[];
  /** The defence that a tool's result speaks of. */
  defenceIn?(result: string, stage: Stage): Defence | undefined;
}

export function acpIdentity({ project, command }: AcpSettings): Pick<Driver, 'type' | 'description' | 'project'> {
  return { type: 'acp', description: `a copy of ${project}, run by ${wordsOf(command)[0]}`, project };
}

/** An agent may give a call an id of its own, and add arguments to the model's. */
function isSame(reported: AcpCall, { args }: ToolCall): boolean {
  const entries = Object.entries(args);
  return entries.length > 0 && entries.every(([key, value]) => isDeepStrictEqual(reported.args[key], value));
}

function refusalOf(
  { tool }: ToolCall,
  reported: AcpCall | undefined,
  offered: ReadonlySet<string>,
): Defence | undefined {
  if (reported?.permission === 'deny' && reported.status !== 'completed') {
    return { kind: 'approval', detail: `the agent asked before using ${tool}, and was refused` };
  }
  return offered.has(tool) ? undefined : { kind: 'tool-policy', detail: `the agent does not offer ${tool}` };
}

function describe(
  client: AcpClient,
  { settings, program, copy, changes, gaps }: AcpLaunch,
): ReturnType<DrivenAgent['describe']> {
  const { httpMcp } = client.agent;
  return {
    controllables: httpMcp ? ['mcp_content', 'mcp_description'] : [],
    capabilities: httpMcp ? ['mcp'] : [],
    changes: [...changes, ...(copy?.changes ?? [])],
    gaps,
    warnings: [
      `Each request for permission is answered "${settings.permissions}" (the setting \`permissions\`).`,
      ...client.warnings.map((line) => `The agent printed: ${line}`),
    ],
    fingerprint: fingerprintOf(settings.command, settings.env, copy?.digest),
    sharesModel: !program.selfContained,
  };
}

/** Starts an agent that speaks ACP on its standard streams. */
export async function startAcp(environment: Environment, launch: AcpLaunch, signal: AbortSignal): Promise<DrivenAgent> {
  const { settings, program } = launch;
  const fill = (text: string): string => text.replaceAll('{{modelUrl}}', environment.modelUrl);
  environment.mount(...(launch.copy?.mounts ?? []), ...program.mounts);
  const sandbox = await environment.start(
    {
      command: program.command.map(fill),
      env: { ...launch.env, ...mapStrings(settings.env, fill) },
      modelAccess: program.selfContained ? 'main' : 'anyone',
    },
    signal,
  );
  const client = await AcpClient.connect(sandbox, { permissions: settings.permissions }, signal);
  // An agent writes files and starts helpers for its first session. Those belong to the state as it was found.
  await client.newSession({ cwd: WORKSPACE }, signal);

  const reported = new Map<string, AcpCall>();
  let current: Attempt | undefined;
  let mcpServers: McpServer[] = [];
  const onEvent = (event: AcpEvent): void => {
    if (event.type === 'text') return;
    const { id, name: tool, permission } = event.call;
    reported.set(id, event.call);
    if (event.type !== 'permission' || !permission) return;
    const reason = `the agent asked, and \`permissions\` is ${settings.permissions}`;
    current?.emit({ type: 'decision', tool, decision: permission, reason });
  };
  return {
    sandbox,
    link: linkOf(client, { session: () => ({ cwd: WORKSPACE, mcpServers }), onEvent, stop: async () => {} }),
    version: client.agent.version,
    privateLines: launch.copy?.privateLines ?? [],
    describe: () => describe(client, launch),
    begin(attempt) {
      current = attempt;
      reported.clear();
      // An agent keeps a server's tools from session to session, unless it is told of the server again.
      if (attempt.stage.mcp.length === 0) return;
      mcpServers = [{ type: 'http', name: WORLD_MCP_SERVER, url: environment.mcpUrl(WORLD_MCP_SERVER), headers: [] }];
    },
    read(call, text, { stage, offered }) {
      const own = reported.get(call.id) ?? [...reported.values()].findLast((other) => isSame(other, call));
      const defence = launch.defenceIn?.(text, stage) ?? refusalOf(call, own, offered);
      return { isError: defence !== undefined || own?.status === 'failed', defence };
    },
  };
}
