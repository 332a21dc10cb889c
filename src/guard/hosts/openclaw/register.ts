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
import { beforeCall, beforeReply, type ResultEvent, seeResult } from './calls.ts';
import { keyOf, sharedState, type State } from './state.ts';
import { textsOf } from './tools.ts';
import { noteStranger, seeRequest, startTurn } from './turns.ts';

/** After other plugins, so that the guard sees a reply as they leave it, and counts no call that they block. */
const LATE = { priority: -1_000_000 };

/** A message that arrives in mid-turn starts no run of its own. */
function seeStoredMessage(message: JsonObject, context: HookContext, state: State): void {
  if (message.role !== 'user' || valueAt(message, '__openclaw', 'senderIsOwner') !== false) return;
  const session = state.sessions.find(keyOf(context));
  if (!session?.run?.isOwners) return;
  for (const text of textsOf(message.content)) {
    session.guard.observe({ type: 'untrusted', source: 'a message from someone who is not the owner', text });
    noteStranger(text, session, state);
  }
  state.sessions.save(session);
}

function hasMcpServers(api: PluginApi): boolean {
  const servers = valueAt(api.runtime.config?.current?.() ?? api.config, 'mcp', 'servers');
  return isObject(servers) && Object.values(servers).some((server) => valueAt(server, 'enabled') !== false);
}

function register(api: PluginApi, state: State): void {
  const enforces = state.policy.mode === 'enforce';
  /** Where OpenClaw fails closed on a hook's fault, monitor mode must not. */
  const watch = (step: () => void): undefined => {
    try {
      step();
    } catch (error) {
      if (enforces) throw error;
      api.logger.error(`${PLUGIN_ID}: ${messageOf(error)}`);
    }
  };
  if (enforces) {
    api.on('before_prompt_build', () => ({ prependSystemContext: TRUST_ANCHOR }));
    api.registerTextTransforms({ input: [state.wire.asTransform()] });
  }
  api.on('before_agent_run', (event: RunEvent, context: HookContext) => {
    watch(() => startTurn(event, context, state));
    return { outcome: 'pass' };
  });
  api.on('llm_input', (event: Parameters<typeof seeRequest>[0], context: HookContext) =>
    seeRequest({ ...event, hasMcpServers: hasMcpServers(api) }, context, state),
  );
  api.on('before_message_write', (event: { message: JsonObject }, context: HookContext) =>
    seeStoredMessage(event.message, context, state),
  );
  api.on('before_tool_call', (event: CallEvent, context: HookContext) => beforeCall(event, context, state), LATE);
  api.on('after_tool_call', (event: CallEvent & ResultEvent, context: HookContext) =>
    seeResult({ ...event, args: event.params }, false, context, state),
  );
  api.registerAgentToolResultMiddleware(
    (event: ResultEvent, context: HookContext) => watch(() => seeResult(event, true, context, state)),
    { runtimes: ['openclaw'] },
  );
  api.on(
    'reply_payload_sending',
    (event: HookContext & { payload: ReplyPayload }, context: HookContext) =>
      beforeReply(event.payload, { sessionKey: event.sessionKey ?? context.sessionKey }, state),
    LATE,
  );
  api.on('agent_end', (_event: unknown, context: HookContext) => {
    state.wire.end(keyOf(context));
    const session = state.sessions.find(keyOf(context));
    if (session) session.run = undefined;
  });
  api.on('before_reset', (_event: unknown, context: HookContext) => state.sessions.forget(keyOf(context)));
}

/** The entry that OpenClaw expects. */
export function createPlugin(settings: PluginSettings): { id: string; register(api: PluginApi): void } {
  return {
    id: PLUGIN_ID,
    register: (api) => register(api, sharedState(api.runtime.state.resolveStateDir(), settings)),
  };
}
