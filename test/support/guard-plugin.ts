import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { withDefaults } from '../../src/guard/grants/policy.ts';
import { createPlugin } from '../../src/guard/hosts/openclaw/register.ts';
import { guardPaths } from '../../src/guard/session/storage.ts';
import { folderWith } from './guard-talk.ts';

export const SECRET = 'k7d2m9x4p1w8c5v3b6n0z2q4';

/** The events that `scripts/record-hooks.ts` took from a real gateway. */
export function recording(name) {
  const text = readFileSync(join(import.meta.dirname, '../fixtures/hook-events', `${name}.jsonl`), 'utf8');
  return text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** The guard's plugin without a gateway. Its hooks are called from a recording, or by hand to cause a fault. */
export function loadPlugin({ config = {}, files = {}, skills, state, ...policy } = {}) {
  state ??= folderWith({ 'workspace/MEMORY.md': `Key ${SECRET}`, ...files });
  delete globalThis[Symbol.for('clawproof.guard')];
  const [hooks, notices] = [{}, []];
  let transforms = [];
  const loadAdapter = async (channel) => ({ sendText: async ({ to, text }) => notices.push({ channel, to, text }) });
  createPlugin({ policy: withDefaults(policy), approvals: true, skills }).register({
    on: (name, handler, { priority = 0 } = {}) => (hooks[priority > 0 ? `early_${name}` : name] = handler),
    registerAgentToolResultMiddleware: (handler) => (hooks.middleware = handler),
    registerTextTransforms: ({ input }) => (transforms = input),
    config,
    runtime: { state: { resolveStateDir: () => state }, channel: { outbound: { loadAdapter } } },
    logger: console,
  });
  const workspace = join(state, 'workspace');
  const context = { sessionKey: 'agent:main:main', sessionId: '1', workspaceDir: workspace, trigger: 'user' };
  const call = (toolName, params, event) => hooks.before_tool_call({ toolName, params, ...event }, context);
  const result = (toolName, args, text) =>
    hooks.middleware({ toolName, args, result: { content: [{ text }] } }, context);
  return {
    state,
    workspace,
    hooks,
    notices,
    call,
    result,
    paths: guardPaths(state),
    /** Plays a recording, or some of its events, and stops in its last run, where the model would call a tool. */
    play(source) {
      const events = typeof source === 'string' ? recording(source) : source;
      const start = events.findLastIndex(({ hook }) => hook === 'before_prompt_build' || hook === 'before_agent_run');
      const end = [...events, { hook: 'agent_end' }].findIndex(
        ({ hook }, index) => index > start && hook === 'agent_end',
      );
      for (const { hook, event, context: given } of events.slice(0, end)) {
        const local = { ...given, workspaceDir: workspace };
        if (hook === 'before_agent_run' || hook === 'llm_input') Object.assign(context, local);
        if (!hook.endsWith('_tool_call')) void hooks[hook]?.(event, local);
      }
    },
    end: () => hooks.agent_end({}, context),
    sent: (text) => transforms.reduce((next, { from, to }) => next.replace(from, to), text),
    prompt: (prompt, event = {}, more = {}) =>
      hooks.before_agent_run(
        { prompt, messages: [], senderIsOwner: true, ...event },
        Object.assign(context, { runId: undefined }, more),
      ),
    read: () => result('read', { path: 'a.txt' }, 'text'),
    run: (command = 'make') => call('exec', { command }),
    reply: (payload) => hooks.reply_payload_sending({ payload, kind: 'final' }, context),
    log: () => readFileSync(guardPaths(state).audit, 'utf8'),
  };
}
