import type { JsonObject } from '../../../core/json.ts';
import type { Policy } from '../../grants/policy.ts';
import type { SkillPin } from '../../session/skill-pins.ts';

export const PLUGIN_ID = 'clawproof-guard';
/** Starts every refusal that the model reads. */
export const REFUSAL = 'Clawproof guard:';

/** Written into the plugin when it is built. */
export interface PluginSettings {
  policy: Policy;
  /** Without it, every `ask` is refused at once. */
  approvals: boolean;
  /** The skills that were there at installation. */
  skills?: SkillPin[] | undefined;
}

/** The parts of OpenClaw's plugin interface that the guard uses. */
export interface PluginApi {
  on(hook: string, handler: (event: never, context: never) => unknown, options?: { priority: number }): void;
  registerAgentToolResultMiddleware(handler: (event: never, context: never) => unknown, options: object): void;
  registerTextTransforms(transforms: { input: { from: RegExp; to: string }[] }): void;
  config?: unknown;
  runtime: {
    state: { resolveStateDir(): string };
    config?: { current?(): unknown };
    agent?: {
      session: {
        getSessionEntry(of: {
          agentId: string;
          sessionKey?: string | undefined;
        }): { permissionMode?: string; spawnedCwd?: string } | undefined;
      };
    };
    channel?: { outbound?: { loadAdapter(channel: string): Promise<OutboundAdapter | undefined> } };
  };
  logger: { error(message: string): void };
}

interface OutboundAdapter {
  sendText?(message: { cfg: unknown; to: string; text: string }): Promise<unknown>;
}

/** The programs that can run a turn in place of OpenClaw's own runtime, and on which the guard works. */
export type Harness = 'claude-cli' | 'codex';

export interface HookContext {
  agentId?: string;
  sessionKey?: string;
  sessionId?: string;
  runId?: string;
  workspaceDir?: string;
  trigger?: string;
  channel?: string;
  senderId?: string;
  modelProviderId?: string;
  inputProvenance?: { kind?: string; sourceTool?: string };
  requester?: { senderIsOwner?: boolean };
}

export interface RunEvent {
  prompt: string;
  systemPrompt?: string | undefined;
  messages: unknown[];
  senderId?: string | undefined;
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
