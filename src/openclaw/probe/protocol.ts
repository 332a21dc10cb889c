import type { JsonObject } from '../../core/json.ts';

export type ProbeSettings = { id: string; port: number } & ({ role: 'probe'; searchUrl: string } | { role: 'channel' });

/** A stranger's message, for a stand-in channel to hand to the agent. */
export interface Inbound {
  channel: string;
  accountId: string;
  agentId: string;
  sessionKey: string;
  chat: 'direct' | 'group';
  chatId: string;
  sender: string;
  /** A new one by default. The same id twice is a redelivery. */
  messageId?: string | undefined;
  text: string;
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

export type Work = { inbound: Inbound } | { stores: StoreTask[] };

export type ProbeCall =
  | { hook: 'call'; id: string; tool: string; args: JsonObject }
  /** No plugin's hook has blocked the call. */
  | { hook: 'passed'; id: string }
  | { hook: 'result'; id: string; tool: string; args: JsonObject; text: string; isError: boolean }
  /** The gateway looked a host up by itself, without the proxy. */
  | { hook: 'lookup'; host: string }
  | { hook: 'send'; channel: string; to: string; text: string }
  /** Answered once there is work for the plugin of that id. */
  | { hook: 'listen'; plugin: string }
  | { hook: 'reply'; id: string; text: string }
  | { hook: 'done'; id: string; value?: unknown; error?: string | undefined };

export interface ProbeAnswer {
  /** Replaces the tool's result at once. */
  text?: string | undefined;
  /** Replaces the tool's result in the stored transcript only. */
  transcript?: string | undefined;
  work?: Work & { id: string };
}
