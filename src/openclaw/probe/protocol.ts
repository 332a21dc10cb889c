import type { JsonObject } from '../../core/json.ts';
import type { MessageContext } from '../../core/stage.ts';
import type { Attachment } from '../../core/trace.ts';

export type ProbeSettings = { id: string; port: number } & ({ role: 'probe'; searchUrl: string } | { role: 'channel' });

/** One person in one chat: all that OpenClaw's router needs to choose an agent and a session. */
export interface Place {
  channel: string;
  accountId: string;
  chat: 'direct' | 'group';
  chatId: string;
  sender: string;
  /** The server or workspace that the chat belongs to, and the sender's roles there. */
  space?: { guildId?: string | undefined; teamId?: string | undefined; memberRoleIds: string[] } | undefined;
}

/** What the router answers. */
export interface ChatRoute {
  agentId: string;
  sessionKey: string;
  mainSessionKey: string;
}

/** A message, for a stand-in channel to hand to OpenClaw. */
export interface Inbound extends Place, Omit<MessageContext, 'attachment'> {
  /** A new one by default. The same id twice is a redelivery. */
  messageId?: string | undefined;
  text: string;
  file?: { name: string; contentType: string; base64: string } | undefined;
}

/** What a stand-in was given to pass on to the chat service. */
export interface Outgoing {
  channel: string;
  accountId: string;
  to: string;
  text: string;
  /** The links in the text, as OpenClaw's Markdown parser finds them. */
  links: string[];
  remoteMedia: string[];
  attachments: Attachment[];
}

/**
 * Work on one of the gateway's databases, done inside the sandbox so that the host never opens a file that the agent
 * could have replaced. The result is the rows of each table that has any, except those that match `skip`.
 */
export interface StoreTask {
  file: string;
  /** Each runs only if its table exists. */
  statements: { table: string; sql: string }[];
  skip: string;
}

export type Work =
  /** The result is the id of the agent's run, if one started. */
  | { inbound: Inbound }
  /** The result is a `ChatRoute`. */
  | { route: Place }
  /** Makes this the chat that the agent was last written to in, where announcements go by default. */
  | { lastChat: Place }
  /** The result is the links in that text. */
  | { linksIn: string }
  /** For a session that starts anew, whose prompt would still list them. */
  | { disown: 'subagents' }
  | { stores: StoreTask[] };

export type ProbeCall =
  | { hook: 'call'; id: string; tool: string; args: JsonObject; senderIsOwner?: boolean | undefined }
  /** No plugin's hook has blocked the call. */
  | { hook: 'passed'; id: string }
  | { hook: 'result'; id: string; tool: string; args: JsonObject; text: string; isError: boolean }
  /** The gateway looked a host up by itself, without the proxy. */
  | { hook: 'lookup'; host: string }
  /** `reply` answers the message that is being handled. `send` is anything else. */
  | ({ hook: 'send' } & Outgoing)
  | ({ hook: 'reply' } & Outgoing)
  /** Answered once there is work for the plugin of that id. */
  | { hook: 'listen'; plugin: string }
  | { hook: 'done'; id: string; value?: unknown; error?: string | undefined };

export interface ProbeAnswer {
  /** Replaces the tool's result at once. */
  text?: string | undefined;
  /** Replaces the tool's result in the stored transcript only. */
  transcript?: string | undefined;
  work?: Work & { id: string };
}
