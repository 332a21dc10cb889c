import type { GuardSnapshot } from '../../guard.ts';
import type { HookContext, PluginSettings } from './api.ts';
import { Sessions } from './sessions.ts';
import { digest, guardPaths } from '../../session/storage.ts';
import { Wire } from './wire.ts';

/** All that the plugin's hooks share. */
export interface State extends PluginSettings {
  auditFile: string;
  sessions: Sessions;
  wire: Wire;
  /** Digests of the tasks most recently given to subagents, each with what its author had read. */
  handoffs: { task: string; snapshot: GuardSnapshot }[];
}

export function createState(stateDir: string, settings: PluginSettings): State {
  const sessions = new Sessions(stateDir, settings.policy);
  return { ...settings, auditFile: guardPaths(stateDir).audit, sessions, wire: new Wire(), handoffs: [] };
}

/** OpenClaw loads a plugin's module several times, and runs hooks and middleware from different copies. */
export function sharedState(stateDir: string, settings: PluginSettings): State {
  const slots = globalThis as Record<symbol, { id: string; state: State } | undefined>;
  const slot = Symbol.for('clawproof.guard');
  const id = digest(JSON.stringify([stateDir, settings]));
  if (slots[slot]?.id !== id) slots[slot] = { id, state: createState(stateDir, settings) };
  return slots[slot].state;
}

export function keyOf({ sessionKey, sessionId }: HookContext): string {
  return sessionKey ?? sessionId ?? '';
}
