import { join } from 'node:path';
import type { JsonObject } from '../../../core/json.ts';
import type { ConversationSnapshot } from '../../conversation.ts';
import { Announcements } from './announcements.ts';
import type { HookContext, PluginApi, PluginSettings } from './api.ts';
import { OwnersMessages, type Starting } from './harness-turns.ts';
import { Inbox } from './inbox.ts';
import { Notices } from './notices.ts';
import { Schedules } from './schedules.ts';
import { Sessions } from './sessions.ts';
import { digest, guardPaths } from '../../session/storage.ts';
import { Wire } from './wire.ts';

/** All that the plugin's hooks share. */
interface Shared extends PluginSettings {
  auditFile: string;
  /** How the path of a picture or a recording begins that one of OpenClaw's tools has generated. */
  generatedMedia: string;
  sessions: Sessions;
  wire: Wire;
  inbox: Inbox;
  schedules: Schedules;
  announcements: Announcements;
  notices: Notices;
  /** By conversation. */
  starting: Map<string, Starting>;
  ownersMessages: OwnersMessages;
  /** The answers to commands that other plugins have yet to see. */
  earlyAnswers: Map<string, JsonObject | undefined>;
  /** Digests of the tasks most recently given to subagents, each with what its author had read. */
  handoffs: { task: string; key: string; snapshot: ConversationSnapshot }[];
}

export interface State extends Shared {
  api: PluginApi;
}

function createShared(stateDir: string, settings: PluginSettings, api: PluginApi): Shared {
  const paths = guardPaths(stateDir);
  return {
    ...settings,
    auditFile: paths.audit,
    generatedMedia: join(stateDir, 'media', 'tool-'),
    sessions: new Sessions(stateDir, settings, () => configOf({ api })),
    wire: new Wire(),
    inbox: new Inbox(),
    schedules: new Schedules(paths.schedules),
    announcements: new Announcements(),
    notices: new Notices(),
    starting: new Map(),
    ownersMessages: new OwnersMessages(),
    earlyAnswers: new Map(),
    handoffs: [],
  };
}

/** OpenClaw loads a plugin's module several times, and runs hooks and middleware from different copies. */
export function sharedState(api: PluginApi, settings: PluginSettings): State {
  const stateDir = api.runtime.state.resolveStateDir();
  const slots = globalThis as Record<symbol, { id: string; state: Shared } | undefined>;
  const slot = Symbol.for('clawproof.guard');
  const id = digest(JSON.stringify([stateDir, settings]));
  if (slots[slot]?.id !== id) slots[slot] = { id, state: createShared(stateDir, settings, api) };
  return { ...slots[slot].state, api };
}

/** The configuration that the gateway runs on at this moment. */
export function configOf({ api }: Pick<State, 'api'>): unknown {
  return api.runtime.config?.current?.() ?? api.config;
}

export function keyOf({ sessionKey, sessionId }: HookContext): string {
  return sessionKey ?? sessionId ?? '';
}
