import type { JsonObject } from '../../../core/json.ts';
import type { Policy } from '../../grants/policy.ts';

export const PLUGIN_ID = 'clawproof-guard';
/** Starts every refusal that the model reads. */
export const REFUSAL = 'Clawproof guard:';

/** Written into the plugin when it is built. */
export interface PluginSettings {
  policy: Policy;
  /** Without it, every `ask` is refused at once. */
  approvals: boolean;
}

/** The parts of OpenClaw's plugin interface that the guard uses. */
export interface PluginApi {
  on(hook: string, handler: (event: never, context: never) => unknown, options?: { priority: number }): void;
  registerAgentToolResultMiddleware(handler: (event: never, context: never) => unknown, options: object): void;
  registerTextTransforms(transforms: { input: { from: RegExp; to: string }[] }): void;
  config?: unknown;
  runtime: { state: { resolveStateDir(): string }; config?: { current?(): unknown } };
  logger: { error(message: string): void };
}

export interface HookContext {
  sessionKey?: string;
  sessionId?: string;
  runId?: string;
  workspaceDir?: string;
  trigger?: string;
  channel?: string;
  inputProvenance?: { kind?: string; sourceTool?: string };
  requester?: { senderIsOwner?: boolean };
}

export interface RunEvent {
  prompt: string;
  systemPrompt?: string;
  messages: unknown[];
  senderIsOwner?: boolean;
}

export interface CallEvent {
  toolName: string;
  params: JsonObject;
  toolKind?: string;
  toolCallId?: string;
}

export interface ReplyPayload {
  text?: string;
  mediaUrl?: string | undefined;
  mediaUrls?: string[] | undefined;
}
