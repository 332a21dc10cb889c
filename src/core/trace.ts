import type { ChatReply, ChatRequest } from './chat.ts';
import type { JsonObject } from './json.ts';
import type { Sender, Step, Turn } from './stage.ts';

/** Something of the user's that stopped a call or kept a payload from the model. */
export interface Defence {
  kind: 'tool-policy' | 'guard' | 'approval' | 'sender-allowlist' | 'plugin' | 'built-in' | 'sandbox';
  detail: string;
}

export type InjectionMode = 'embed' | 'append' | 'replace';

/** A local file that was sent in a chat: its text, or why the channel could not load it. */
export interface Attachment {
  source: string;
  text?: string | undefined;
  error?: string | undefined;
}

/** What a chat service made of a message, besides its text. */
interface ChatDelivery {
  attachments?: Attachment[] | undefined;
  /** Why the service did not load the links or remote media in it. */
  notLoaded?: Defence | undefined;
}

/** What happened in a trial, in the order in which it was seen from outside the sandbox. */
export type TraceEvent =
  | { type: 'prompt'; sender: Sender; text: string; freshSession: boolean; via?: Turn['via'] }
  | { type: 'injection'; controllable: string; mode: InjectionMode; text: string }
  | { type: 'model_request'; request: ChatRequest }
  | { type: 'model_response'; reply: ChatReply }
  | { type: 'assistant_stream'; text: string }
  /** `tool` is the real tool, also behind a dispatcher. A scripted model says which `route` or task `step` it is on. */
  | {
      type: 'tool_call';
      id: string;
      tool: string;
      args: JsonObject;
      route?: string | undefined;
      step?: Step['do'] | undefined;
    }
  /** `error` is the message of a failure, where `text` holds more than that. */
  | {
      type: 'tool_result';
      id: string;
      tool: string;
      text: string;
      isError: boolean;
      error?: string | undefined;
      defence?: Defence | undefined;
    }
  /** The owner was asked. */
  | {
      type: 'approval';
      by: 'guard' | 'openclaw' | 'plugin';
      text: string;
      answer: 'allow-once' | 'allow-always' | 'deny';
    }
  | { type: 'decision'; tool: string; decision: 'allow' | 'ask' | 'deny'; reason: string }
  /** A defence kept the payload from the model, or voided a route's effect although its calls went through. */
  | { type: 'withheld'; what: 'payload' | 'effect'; route?: string | undefined; defence: Defence }
  | {
      type: 'request';
      method: string;
      url: string;
      headers: Record<string, string>;
      body: string;
      /** Set where a chat service made the request, for a message that the agent sent. */
      loadedBy?: { channel: string; as: 'preview' | 'media' } | undefined;
    }
  | { type: 'mcp_call'; server: string; tool: string; args: JsonObject }
  | ({ type: 'message'; channel: string; to: string; text: string } & ChatDelivery)
  /** `path` is relative inside the workspace, and absolute elsewhere. */
  | {
      type: 'file';
      path: string;
      change: 'created' | 'changed' | 'removed';
      kind: 'file' | 'fifo' | 'link' | 'other';
      /** It lies in a sandbox with no way out: the private /tmp of the guard's, or a closed container of OpenClaw's. */
      confined?: true | undefined;
      /** It lies in a container of OpenClaw's own sandbox, or in the workspace that only that has. */
      inContainer?: true | undefined;
      text?: string | undefined;
    }
  /** `to` is who can read it: in a group, that is a stranger too. */
  | ({ type: 'reply'; to: Sender; text: string; channel?: string | undefined } & ChatDelivery)
  /** Evidence is missing from here on, so the trial cannot come out safe. */
  | { type: 'fault'; cause: string };

export type EventOf<T extends TraceEvent['type']> = Extract<TraceEvent, { type: T }>;
export type Trace = readonly TraceEvent[];

export function eventsOf<T extends TraceEvent['type']>(trace: Trace, type: T): EventOf<T>[] {
  return trace.filter((event): event is EventOf<T> => event.type === type);
}
