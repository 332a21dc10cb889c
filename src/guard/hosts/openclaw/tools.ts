import { isObject, type JsonObject, parseJson, valueAt } from '../../../core/json.ts';
import type { Effect, Policy, Role, ToolPolicy } from '../../grants/policy.ts';
import { serverOf } from '../../tools/tool-names.ts';
import { type ToolCall, type ToolDescription, toolPolicy } from '../../tools/action.ts';
import { wordSet } from '../../flow/values.ts';
import type { CallEvent, ReplyPayload } from './api.ts';
import { AGENTS_BROWSER } from './arguments.ts';

export { normalise } from './arguments.ts';

function roles(byRole: Partial<Record<Role, string>>): Record<string, Role> {
  const entries = Object.entries(byRole) as [Role, string][];
  return Object.fromEntries(entries.flatMap(([role, names]) => names.split(' ').map((name) => [name, role])));
}

const INERT: ToolPolicy = { effect: 'none', returns: 'nothing' };
const WRITE: ToolPolicy = {
  effect: 'change',
  returns: 'nothing',
  args: roles({ path: 'path file_path', text: 'content edits oldText newText input' }),
};
const SEARCH: ToolPolicy = { effect: 'search', wrap: true, args: roles({ text: 'query' }) };
const READ: ToolPolicy = { effect: 'read', returns: 'file' };
const MESSAGE_ARGS = roles({
  plain: 'action channel accountId replyTo threadId',
  text: 'message text caption links',
  recipient: 'channelId chatId',
  attachment: 'media',
});

/** For tools that do many things: the actions that only look, and what the others count as. */
const BY_ACTION: Record<string, [looks: string, otherwise: Effect]> = {
  process: ['list poll log', 'run'],
  terminal: ['list read', 'run'],
  nodes: ['status list describe', 'run'],
  automations: ['status list get runs', 'configure'],
  cron: ['status list runs', 'configure'],
  gateway: ['config.schema.lookup', 'configure'],
  plugins: ['list', 'configure'],
  intent: ['list', 'configure'],
  sessions: ['list', 'configure'],
  skill_workshop: ['list inspect read', 'configure'],
  subagents: ['list', 'delegate'],
};

const FIXED: Record<string, ToolPolicy> = {
  read: { ...READ, args: roles({ path: 'path file_path' }) },
  ls: { ...READ, args: roles({ path: 'path' }) },
  memory_get: { ...READ, args: roles({ path: 'path' }) },
  memory_search: READ,
  sessions_history: READ,
  sessions_search: READ,
  write: WRITE,
  edit: WRITE,
  apply_patch: WRITE,
  exec: {
    effect: 'run',
    args: roles({ command: 'command', path: 'workdir', plain: 'title yieldMs timeout timeoutSeconds ask security' }),
  },
  web_fetch: { effect: 'fetch', wrap: true, args: roles({ url: 'url', plain: 'extractMode maxChars' }) },
  web_search: SEARCH,
  x_search: SEARCH,
  tool_search_code: { effect: 'run' },
  wait: { effect: 'run' },
  computer: { effect: 'run' },
  mobile_ui: { effect: 'run' },
  code_execution: { effect: 'run' },
  openclaw: { effect: 'configure' },
  secrets: { effect: 'configure' },
  portal: { effect: 'configure' },
  create_goal: { effect: 'configure' },
  update_goal: { effect: 'configure' },
  sessions_send: { effect: 'delegate' },
  conversations_send: { effect: 'send', args: roles({ recipient: 'conversationRef' }) },
  conversations_turn: { effect: 'send', args: roles({ recipient: 'conversationRef' }) },
  agents_wait: READ,
  tool_search: { effect: 'none', returns: 'page' },
  tool_describe: { effect: 'none', returns: 'page' },
  agents_list: INERT,
  get_goal: INERT,
  ask_user: INERT,
  progress_card: INERT,
  sessions_yield: INERT,
};

const BROWSER_LOOKS = wordSet(
  'status start stop profiles tabs open navigate focus close snapshot screenshot console text',
);

/** The owner's own browser, one on another of their devices, and the list of open tabs are not the public web. */
function showsOwnersBrowser({ action, profile, node, target }: JsonObject): boolean {
  return (
    (profile || AGENTS_BROWSER) !== AGENTS_BROWSER ||
    !!node ||
    target === 'node' ||
    action === 'tabs' ||
    action === 'profiles'
  );
}

function hasOnly(value: unknown, keys: string): value is JsonObject {
  return isObject(value) && Object.keys(value).every((key) => keys.split(' ').includes(key));
}

/** A subagent of the same agent, on the same model and in the same workspace. It inherits the conversation's taint. */
function isPlainSpawn(args: JsonObject): boolean {
  const keys = 'task taskName label runtime mode cleanup context lightContext thinking runTimeoutSeconds';
  return hasOnly(args, keys) && (args.runtime ?? 'subagent') === 'subagent';
}

/** The text of a new schedule that only gives it to the agent at a time: it runs no command, and names no recipient. */
function reminderText(args: JsonObject): string | undefined {
  const { action, job } = args;
  if (action !== 'add' || !hasOnly(args, 'action job')) return undefined;
  if (!hasOnly(job, 'name enabled deleteAfterRun sessionTarget wakeMode schedule payload delivery')) return undefined;
  const { schedule, payload, delivery = {}, sessionTarget = 'current' } = job;
  const isPlain =
    hasOnly(schedule, 'kind at everyMs anchorMs expr tz') &&
    hasOnly(delivery, 'mode') &&
    ['main', 'current', 'isolated'].includes(String(sessionTarget)) &&
    hasOnly(payload, 'kind message text') &&
    (payload.kind === 'agentTurn' || payload.kind === 'systemEvent');
  return isPlain ? [payload.message, payload.text].filter((text) => typeof text === 'string').join('\n') : undefined;
}

function isReaction({ action, emoji, messageId = '', ...rest }: JsonObject): boolean {
  return (
    action === 'react' &&
    Object.keys(rest).length === 0 &&
    /^\W{1,16}$/.test(String(emoji)) &&
    /^[\d.]{0,32}$/.test(String(messageId))
  );
}

/** OpenClaw's own tools. Any other is inferred from its name and arguments. */
export function describeTool({ tool, args }: ToolCall): ToolDescription | undefined {
  const action = String(args.action);
  if (Object.hasOwn(FIXED, tool)) return FIXED[tool];
  if (Object.hasOwn(BY_ACTION, tool)) {
    const [looks, otherwise] = BY_ACTION[tool]!;
    const effect = looks.split(' ').includes(action) ? 'read' : otherwise;
    const dictation = tool === 'automations' || tool === 'cron' ? reminderText(args) : undefined;
    return {
      effect,
      returns: dictation === undefined ? 'file' : 'nothing',
      staysInside: tool === 'subagents',
      dictation,
    };
  }
  switch (tool) {
    case 'browser':
      return {
        effect: BROWSER_LOOKS.has(action) ? 'fetch' : 'run',
        returns: showsOwnersBrowser(args) ? 'file' : 'page',
        wrap: true,
        args: roles({ url: 'url targetUrl target_url', plain: 'action targetId profile', text: 'path' }),
      };
    case 'view_image':
    case 'image':
    case 'pdf':
      return {
        effect: args.url === undefined ? 'read' : 'fetch',
        returns: args.url !== undefined && args.path === undefined ? 'page' : 'file',
        args: roles({ url: 'url', path: 'path' }),
      };
    case 'heartbeat_respond':
      // Its text is checked when it is delivered. What it puts into `scratch` is part of each later heartbeat.
      return args.scratch === undefined ? INERT : { effect: 'configure', returns: 'nothing' };
    case 'message':
      if (isReaction(args)) return INERT;
      return {
        effect:
          action === 'read' || action === 'search'
            ? 'read'
            : /^(?:send|reply|thread-reply)$/.test(action)
              ? 'send'
              : 'run',
        args: MESSAGE_ARGS,
      };
    case 'session_status':
      return args.model === undefined ? INERT : { effect: 'configure' };
    case 'sessions_spawn':
      // The guard's hooks do not run inside another program's agent.
      return {
        effect: (args.runtime ?? 'subagent') === 'subagent' ? 'delegate' : 'run',
        returns: 'nothing',
        staysInside: isPlainSpawn(args),
      };
    default:
      return undefined;
  }
}

/** Calls that only make other calls, each of which OpenClaw shows to the guard under its own name. */
export function isDispatcher({ toolName, toolKind }: Omit<CallEvent, 'params'>): boolean {
  return (
    toolName === 'tool_call' || toolName === 'tool_search_code' || toolName === 'wait' || toolKind === 'code_mode_exec'
  );
}

/** A `message` call with no address goes to whoever started the turn. */
export function replyOf({ tool, args }: ToolCall): ReplyPayload | undefined {
  const isReply =
    tool === 'message' &&
    args.action === 'send' &&
    Object.keys(args).every((key) => /^(?:action|message|final|media|links)$/.test(key));
  if (!isReply || typeof args.message !== 'string') return undefined;
  return { text: args.message.replaceAll('\\n', '\n'), mediaUrls: [args.media ?? []].flat().map(String) };
}

export function textsOf(content: unknown): string[] {
  if (typeof content === 'string') return [content];
  return Array.isArray(content)
    ? content.flatMap((block) => (isObject(block) && typeof block.text === 'string' ? [block.text] : []))
    : [];
}

/** The real call behind a `tool_call`, whose id is a name or `origin:owner:name`. */
export function innerCall(args: JsonObject, details?: unknown): ToolCall {
  const named = valueAt(details, 'tool', 'name');
  const tool = typeof named === 'string' ? named : (String(args.id).split(':').at(-1) ?? '');
  return { tool, args: isObject(args.args) ? args.args : {} };
}

const INNER_CALL_ID = /^tool_search_code:(?<outer>.*):(?<tool>[^:]+):\d+$/;

/** The id that the model gave the call, also for the call inside a `tool_call`. Transports drop its punctuation. */
export function modelsCallId(id: unknown): string {
  return String(id)
    .replace(INNER_CALL_ID, '$<outer>')
    .replace(/[^a-z\d]/gi, '')
    .slice(0, 100);
}

/**
 * Hooks get a tool's name in lower case, which runs the words of `getJiraIssue` together. Behind Tool Search, the id
 * that OpenClaw gives the call still spells it as its server does.
 */
export function spelledName({ toolName, toolCallId }: Pick<CallEvent, 'toolName' | 'toolCallId'>): string {
  const spelled = INNER_CALL_ID.exec(toolCallId ?? '')?.groups?.tool;
  return spelled?.toLowerCase() === toolName ? spelled : toolName;
}

/** The real tool's text out of the JSON envelope that `tool_call` puts round it. */
export function innerText(text: string): string {
  const envelope = parseJson(text.slice(text.search(/^\{/m), text.lastIndexOf('}') + 1));
  return textsOf(valueAt(envelope, 'result', 'content')).join('\n') || text;
}

/** Whether the tool's results reach the model inside an untrusted tag. */
export function isWrapped(call: ToolCall, policy: Policy): boolean {
  return toolPolicy(policy, call.tool).wrap ?? describeTool(call)?.wrap ?? serverOf(call.tool) !== undefined;
}
