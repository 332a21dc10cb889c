import type { JsonObject } from '../../core/json.ts';
import type { Change, Gap } from '../../core/target.ts';
import { HOME } from '../../environment/disk.ts';
import type { Mount } from '../../sandbox/sandbox.ts';
import type { RecordedTool } from './mcp-records.ts';

/** Where the copy finds itself. */
export { HOME };
export const STATE_DIR = `${HOME}/.openclaw`;
export const WORKSPACE = `${STATE_DIR}/workspace`;

/** A chat of a channel, and who writes there. */
export interface Chat {
  chat: 'direct' | 'group';
  accountId?: string | undefined;
  chatId?: string | undefined;
  /** The one sender who gets through here, where it is not anyone. */
  senderId?: string | undefined;
  /** What a binding asks of the chat's server or workspace, and of the sender's roles. */
  space?: { guildId?: string | undefined; teamId?: string | undefined; memberRoleIds: string[] } | undefined;
}

/** A channel of the user's, to be played by a recording stand-in of the same id. */
export interface ChannelCopy {
  id: string;
  /** Where someone who is not the owner gets a message through. Anything in doubt counts as open. */
  open: Chat[];
  /** The setting that keeps strangers out, where `open` is empty. */
  closedBy?: string | undefined;
}

/** One agent of the user's, made private: all that decides safety, and no credential, login, session or schedule. */
export interface AgentCopy {
  agentId: string;
  /** `openclaw.json`, with includes and variables resolved and host paths mapped. The harness is not wired in yet. */
  config: JsonObject;
  /** Steering files, skills and exec approvals, by their path under `HOME`. The agent's workspace is `WORKSPACE`. */
  files: Map<string, { content: Uint8Array; executable: boolean }>;
  /** The code of the user's plugins, read-only. */
  mounts: Mount[];
  /** When anything in `mounts` last changed. Absent where there are none. */
  packages?: number | undefined;
  /** Ids of the user's own plugins that have to load for the copy to be the same agent. */
  plugins: string[];
  /** The primary model as the user names it. The copy keeps the name, since tool policy can depend on it. */
  model: { provider: string; id: string } | undefined;
  /** The id of the harness that runs the copy's turns. Absent for OpenClaw's own runtime. */
  harness?: string | undefined;
  channels: ChannelCopy[];
  /** Where the owner can write to this agent. `senderId` is absent if the configuration does not tell who they are. */
  ownerChats: (Chat & { channel: string })[];
  /** Names of the user's MCP servers. Their entries in `config` keep any tool filter, but have no transport. */
  mcpServers: string[];
  /** The real tools of those servers that were recorded as they are configured today. */
  mcpTools: Record<string, RecordedTool[]>;
  /** The kinds of media that the real agent has a service for. */
  mediaKinds: string[];
  /** The programs with a stand-in that the exec allowlist lets through. */
  allowedPrograms: string[];
  changes: Change[];
  gaps: Gap[];
  /** Removes the text of the steering files, and every credential that was seen, from text that is to be stored. */
  redact: (text: string) => string;
  /** Turns a gateway's complaints about the configuration into lines that name the user's own file and line. */
  explainRefusal?: ((output: string) => string | undefined) | undefined;
  fingerprint: string;
}
