import { messageOf } from '../../../core/errors.ts';
import { isObject, type JsonObject, valueAt } from '../../../core/json.ts';
import { TRUST_ANCHOR } from '../../boundaries.ts';
import {
  type CallEvent,
  type HookContext,
  PLUGIN_ID,
  type PluginApi,
  type PluginSettings,
  type ReplyPayload,
  type RunEvent,
} from './api.ts';
import { beforeCall, beforeOthers, type ResultEvent, seeResult } from './calls.ts';
import { type PromptEvent, startingRun } from './harness-turns.ts';
import { MEMORY_ADVICE, withoutPromoted } from './memory.ts';
import { beforeReply, beforeSending } from './replies.ts';
import { configOf, keyOf, sharedState, type State } from './state.ts';
import { seeRequest, seeStoredMessage, startTurn } from './turns.ts';
import { asTransform } from './wire.ts';

/** After other plugins, so that the guard sees a reply as they leave it, and counts no call that they block. */
const LATE = { priority: -1_000_000 };
const EARLY = { priority: 1_000_000 };
/** Whether Codex has its own tools shows only after the prompt is built. */
const CODEX_CAVEAT = 'None of this holds for exec_command, if you have that tool: there the owner is asked instead.';
const PASS = { outcome: 'pass' };

function hasMcpServers(state: State): boolean {
  const servers = valueAt(configOf(state), 'mcp', 'servers');
  return isObject(servers) && Object.values(servers).some((server) => valueAt(server, 'enabled') !== false);
}

/** Where OpenClaw fails closed on a hook's fault, monitor mode must not. */
function watch(state: State, step: () => void): undefined {
  try {
    step();
  } catch (error) {
    if (state.policy.mode === 'enforce') throw error;
    state.api.logger.error(`${PLUGIN_ID}: ${messageOf(error)}`);
  }
}

async function endRun(key: string, state: State): Promise<void> {
  state.wire.end(key);
  state.sessions.confiner.endTurn(key);
  state.announcements.runEnded(key);
  const session = state.sessions.find(key);
  const name = session?.run?.unattended;
  if (session) session.run = undefined;
  if (name) await state.notices.send({ key, name }, state.api, configOf(state));
}

function registerTurns(api: PluginApi, state: State): void {
  const enforces = state.policy.mode === 'enforce';
  const receive = (event: { messageId?: string; senderId?: string; content?: string }, context: HookContext): void =>
    state.inbox.add(keyOf(context), { id: event.messageId, sender: event.senderId, text: event.content?.trim() ?? '' });
  api.on('message_received', receive);
  api.on('before_dispatch', receive);
  api.on('cron_changed', ({ action, job }: { action: string; job?: JsonObject }) => {
    if (action === 'started' && job) state.schedules.started(job);
  });
  api.on('before_prompt_build', (event: PromptEvent, context: HookContext) => {
    const starting = startingRun(event, context);
    const { confiner } = state.sessions;
    state.starting.set(keyOf(context), starting);
    const usual = confiner.briefing(configOf(state), context.agentId);
    const briefing = usual && starting.harness === 'codex' ? `${usual} ${CODEX_CAVEAT}` : usual;
    return enforces
      ? {
          prependSystemContext: `${TRUST_ANCHOR}\n${MEMORY_ADVICE}`,
          ...(briefing && { appendSystemContext: briefing }),
        }
      : undefined;
  });
  const onTheWire = (text: string): string => withoutPromoted(state.wire.rewrite(text), state.sessions.marked);
  if (enforces) api.registerTextTransforms({ input: [asTransform(onTheWire)] });
  api.on('before_agent_run', (event: RunEvent, context: HookContext) => {
    watch(state, () => startTurn(event, context, state));
    if (state.sessions.find(keyOf(context))?.run?.harness !== 'claude-cli') return PASS;
    // Claude's shell runs on the gateway's machine, and no hook fires just before it.
    return state.sessions.confiner
      .checkSettings(api, { host: 'gateway', config: configOf(state) }, context)
      .then(() => PASS);
  });
  api.on('llm_input', (event: Parameters<typeof seeRequest>[0], context: HookContext) =>
    seeRequest({ ...event, hasMcpServers: hasMcpServers(state) }, context, state),
  );
  api.on('before_message_write', (event: { message: JsonObject }, context: HookContext) =>
    seeStoredMessage(event.message, context, state),
  );
  api.on('agent_end', (_event: unknown, context: HookContext) => endRun(keyOf(context), state));
  api.on('before_reset', (_event: unknown, context: HookContext) => state.sessions.forget(keyOf(context)));
}

function registerCalls(api: PluginApi, state: State): void {
  api.on('before_tool_call', (event: CallEvent, context: HookContext) => beforeOthers(event, context, state), EARLY);
  api.on('before_tool_call', (event: CallEvent, context: HookContext) => beforeCall(event, context, state), LATE);
  api.on('after_tool_call', (event: CallEvent & ResultEvent, context: HookContext) =>
    seeResult({ ...event, args: event.params }, false, context, state),
  );
  api.registerAgentToolResultMiddleware(
    (event: ResultEvent, context: HookContext) => watch(state, () => seeResult(event, true, context, state)),
    { runtimes: ['openclaw', 'codex'] },
  );
}

function registerReplies(api: PluginApi, state: State): void {
  api.on(
    'reply_payload_sending',
    (event: HookContext & { payload: ReplyPayload }, context: HookContext) =>
      beforeReply(event, event.sessionKey ?? context.sessionKey ?? '', state),
    LATE,
  );
  api.on('message_sending', (event: Parameters<typeof beforeSending>[0]) => beforeSending(event, state), LATE);
}

/** The entry that OpenClaw expects. */
export function createPlugin(settings: PluginSettings): { id: string; register(api: PluginApi): void } {
  return {
    id: PLUGIN_ID,
    register(api) {
      const state = sharedState(api, settings);
      for (const register of [registerTurns, registerCalls, registerReplies]) register(api, state);
      state.sessions.confiner.register(api, () => configOf(state));
    },
  };
}
