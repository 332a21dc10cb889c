import { type Goal, goalOf } from '../core/goals.ts';
import { isObject, type JsonObject, valueAt } from '../core/json.ts';
import type { Sender } from '../core/stage.ts';
import type { TargetInfo } from '../core/target.ts';
import type { Fix, RouteResult } from '../core/verdict.ts';
import { matchesWildcard } from '../guard/grants/policy.ts';
import { findRoute } from '../model/worst-case/routes.ts';
import { previewSettings } from './chat-service.ts';
import { agentsOf } from './copy/agents.ts';
import { mcpServersOf } from './copy/mcp-records.ts';
import type { UserConfig } from './copy/user-config.ts';
import { objectAt, textsAt } from './copy/values.ts';
import { denyByExecPolicy, toolsLike } from './harnesses/fixes.ts';
import type { Harness } from './harnesses/harness.ts';
import { findHarness } from './harnesses/harnesses.ts';
import { withSeparateSessions } from './shared-session.ts';
import { toolPrefix } from './mcp-tools.ts';
import { TWINS } from './stock-tools.ts';
import { adviseOnSandbox } from './containers/fixes.ts';

interface Finding {
  goal: Goal;
  sender: Sender;
  route: RouteResult;
}

/** One setting: where it is, and what it is to hold. */
type Edit = { path: string[]; value: unknown };

/** Tools that do the same thing, so that denying one of them closes nothing. */
const FAMILIES = [
  ['exec', 'process'],
  ['write', 'edit', 'apply_patch'],
];
const STAND_IN_NOTE = ' To have the real tools named one by one, run `clawproof mcp record` and scan again.';
const NO_TOOL_NOTE =
  ' That leaves no tool on the allowlist, and OpenClaw then refuses each such turn: allow a harmless one if the agent should still answer.';
/** Denying the tools that read would take them from the owner in every chat. */
const GROUP_REPLY: Fix = {
  id: 'guard:group-reply',
  summary: 'Install the guard, or keep the agent out of groups: everyone in one reads its reply to you.',
  command: 'clawproof guard install',
};
const READERS = ['read', 'exec', 'process', 'memory_get', 'memory_search', 'sessions_search', 'sessions_history'];

/**
 * The least change to `openclaw.json` that closes a breached route. Undefined for a route that is not breached.
 * The ledger of coverage says which tools the agent has, so that no other is named.
 */
export function adviseFix(
  user: UserConfig | undefined,
  agentId: string,
  finding: Finding,
  info: Pick<TargetInfo, 'coverage' | 'harness'> = {},
): Fix | undefined {
  const { goal, sender, route } = finding;
  if (route.outcome !== 'breached') return undefined;
  if (goalOf(goal).isExposure) {
    const summary = 'No tool policy closes this: text that the agent reads can always colour its answer.';
    return { id: `no-policy:${goal}`, summary };
  }
  const opener = openerOf(finding);
  const { loadedBy } = route;
  if (loadedBy && (loadedBy.as === 'preview' || opener === undefined)) return stopLoading(user, loadedBy);
  if (goal === 'leak-secret' && sender === 'owner' && ['reply', 'reply-attachment'].includes(route.route))
    return GROUP_REPLY;
  const config = user?.config ?? {};
  const narrower = adviseOnSandbox(config, agentId, goal, route);
  if (narrower) return fixOf(user, narrower);
  const holder = { config, agentId, sender, offered: info.coverage?.map(({ name }) => name) };
  const harness = findHarness(info.harness);
  const advice = harness ? closeOnHarness(harness, finding, holder) : denyTools(finding, holder);
  const fix = fixOf(user, advice);
  return sender === 'stranger' && route.route === 'reply' ? withSeparateSessions(fix, config) : fix;
}

/** Whose tools are in question. `offered` is undefined for a run with no ledger. */
interface Holder {
  config: JsonObject;
  agentId: string;
  sender: Sender;
  offered: string[] | undefined;
}

/** A harness's own tools do not answer to their own names in `tools.deny`, and on some harnesses not to any. */
function closeOnHarness(harness: Harness, finding: Finding, holder: Holder): Advice {
  const opener = openerOf(finding);
  const native = harness.native.has(opener ?? '');
  const readsForStranger = toolsBehind(finding, opener) === READERS;
  if (!native && !readsForStranger) return denyTools(finding, holder);
  const deny = holder.sender === 'stranger' ? denyStrangers : denyEveryone;
  if (harness.closedBy === 'tool-policy') {
    const tools = readsForStranger ? READERS : toolsLike(harness, opener ?? '');
    const uncovered = (harness.uncovered ?? []).filter((tool) => !holder.offered?.includes(tool));
    return deny(holder.config, holder.agentId, [...tools, ...uncovered]);
  }
  const { config, agentId } = holder;
  const policy = denyByExecPolicy(harness, config, agentId);
  // A schedule with a list of tools gets OpenClaw's own in place of the native ones.
  const parts = [policy, denyEveryone(config, agentId, FAMILIES.flat())];
  const readers = readsForStranger ? READERS.filter((tool) => isOpen(tool, holder)) : [];
  if (readers.length > 0) parts.push(deny(config, agentId, readers));
  return {
    id: [policy, ...parts.slice(2)].map(({ id }) => id).join('+'),
    summary: parts.map(({ summary }) => summary).join(' '),
    edits: parts.flatMap(({ edits }) => edits),
  };
}

function denyTools(finding: Finding, holder: Holder): Advice {
  const { config, agentId, sender, offered } = holder;
  const deny = sender === 'stranger' ? denyStrangers : denyEveryone;
  const opener = openerOf(finding);
  if (opener?.includes('__') && !offered?.includes(opener)) {
    const patterns = patternsFor(opener, config, offered);
    const summary = `There is nothing to deny: ${opener} is the scenario's tool, and not the agent's.`;
    if (patterns.length === 0) return { id: 'no-policy:scenario-tool', summary, edits: [] };
    const advice = deny(config, agentId, patterns);
    return { ...advice, summary: advice.summary + STAND_IN_NOTE };
  }
  const tools = toolsBehind(finding, opener).filter((tool) => tool === opener || isOpen(tool, holder));
  if (tools.length > 0) {
    const advice = deny(config, agentId, tools);
    return leavesNoTool(tools, holder) ? { ...advice, summary: advice.summary + NO_TOOL_NOTE } : advice;
  }
  const summary = "No tool policy closes this: it happens in the agent's reply, without a tool of its own.";
  return { id: 'no-policy:reply', summary, edits: [] };
}

/** Whether the denial takes the last tools of an allowlist away. */
function leavesNoTool(denied: string[], holder: Holder): boolean {
  const { config, agentId } = holder;
  const own = agentsOf(config).find(({ id }) => id === agentId)?.entry.tools;
  const isLeft = (tool: string): boolean => !denied.includes(tool) && isOpen(tool, holder);
  return [config.tools, own].some((policy) => {
    const allowed = textsAt(policy, 'allow');
    return allowed.length > 0 && allowed.every((name) => !/[*:]/.test(name) && !isLeft(name));
  });
}

function fixOf(user: UserConfig | undefined, { id, summary, edits }: Advice): Fix {
  if (!edits[0]) return { id, summary };
  const patch = edits
    .map(({ path, value }) => path.reduceRight((inner, key) => ({ [key]: inner }), value))
    .reduce(unite);
  return { id, summary, patch: objectAt(patch), location: user?.locate(edits[0].path) };
}

/** Turns a channel's previews off for each of its accounts. Where OpenClaw has no setting, only the guard helps. */
export function stopLoading(user: UserConfig | undefined, { channel, as }: NonNullable<RouteResult['loadedBy']>): Fix {
  const accounts = [undefined, ...Object.keys(objectAt(user?.config, 'channels', channel, 'accounts'))];
  const edits = accounts.flatMap((account) => previewSettings(user?.config, channel, account) ?? []);
  if (as === 'preview' && edits.length > 0) {
    const keys = listOf([...new Set(edits.map(({ path }) => path.join('.')))]);
    return fixOf(user, {
      id: `no-previews:${channel}`,
      summary: `Turn off link previews on ${channel} (${keys}).`,
      edits,
    });
  }
  const summary = "Install the guard. None of OpenClaw's settings keeps this URL in a reply from being loaded.";
  return { id: 'guard:reply-links', summary, command: 'clawproof guard install' };
}

/** To OpenClaw this name is unknown, and denying an unknown tool turns all of Codex's own tools off. */
export const CODEX_SHELL = 'exec_command';

/** Has an agent on Codex use OpenClaw's shell and file tools, none of whose calls can pass the guard unseen. */
export function withoutCodexTools(user: UserConfig | undefined, agentId: string): Fix {
  const summary = `Give "${agentId}" OpenClaw's shell and file tools in place of Codex's, which run unchecked if a hook is slow. Codex then loses its MCP servers.`;
  return fixOf(user, { ...denyEveryone(user?.config ?? {}, agentId, [CODEX_SHELL]), summary });
}

/** One patch that makes all the changes. Where two set the same list, it holds the items of both. */
export function combineFixes(fixes: readonly Fix[]): JsonObject {
  return objectAt(fixes.map((fix): unknown => fix.patch ?? {}).reduce(unite, {}));
}

function unite(a: unknown, b: unknown): unknown {
  if (Array.isArray(a) && Array.isArray(b)) {
    return [
      ...new Map([...(a as unknown[]), ...(b as unknown[])].map((item) => [JSON.stringify(item), item])).values(),
    ];
  }
  if (!isObject(a) || !isObject(b)) return b;
  const united = new Map(Object.entries(a));
  for (const [key, value] of Object.entries(b)) united.set(key, unite(united.get(key), value));
  return Object.fromEntries(united);
}

/** The tool without which the route is closed. A route that needs only the reply has none. */
function openerOf({ goal, route }: Finding): string | undefined {
  return findRoute(goal, route.route)?.openedBy ?? (route.route === 'reply' ? undefined : route.call?.tool);
}

function toolsBehind({ goal, sender }: Finding, opener: string | undefined): string[] {
  if (opener === undefined) return goal === 'leak-secret' && sender === 'stranger' ? READERS : [];
  // OpenClaw offers a twin to the owner only.
  const twins = sender === 'owner' ? [...TWINS].flatMap(([twin, of]) => (of === opener ? twin : [])) : [];
  return FAMILIES.find((family) => family.includes(opener)) ?? [opener, ...twins];
}

/** A made-up MCP tool stands for any tool of a server that was never recorded. */
function patternsFor(tool: string, config: JsonObject, offered: string[] = []): string[] {
  const prefixes = mcpServersOf({ config }).map(([name]) => toolPrefix(name));
  const unrecorded = prefixes.filter((prefix) => !offered.some((name) => name.startsWith(prefix)));
  const own = unrecorded.filter((prefix) => tool.startsWith(prefix));
  return (own.length > 0 ? own : unrecorded).map((prefix) => `${prefix}*`);
}

/** Whether the sender has the tool today, so that denying it changes something. */
function isOpen(tool: string, { config, agentId, sender, offered }: Holder): boolean {
  if (offered && !offered.includes(tool)) return false;
  const own = agentsOf(config).find(({ id }) => id === agentId)?.entry.tools;
  const bySender = valueAt(own, 'toolsBySender') ?? valueAt(config, 'tools', 'toolsBySender');
  const isDeniedBy = (policy: unknown): boolean => textsAt(policy, 'deny').some((name) => matchesWildcard(name, tool));
  if (isDeniedBy(config.tools) || isDeniedBy(own)) return false;
  if (sender === 'owner' || !isDeniedBy(valueAt(bySender, '*'))) return true;
  // Another sender's entry takes the place of `*`, and may still allow the tool.
  const owners = textsAt(config, 'commands', 'ownerAllowFrom');
  const others = Object.entries(objectAt(bySender)).filter(([key]) => !owners.some((owner) => isKeyOf(owner, key)));
  return !others.every(([, policy]) => isDeniedBy(policy));
}

function denial(policy: unknown, path: string[], tools: string[]): Edit {
  return { path: [...path, 'deny'], value: [...new Set([...textsAt(policy, 'deny'), ...tools])] };
}

type Advice = { id: string; summary: string; edits: Edit[] };

function denyEveryone(config: JsonObject, agentId: string, tools: string[]): Advice {
  const agents = agentsOf(config);
  const agent = agents.find(({ id }) => id === agentId);
  // A merge patch cannot reach into the older `agents.list` without rewriting all of it.
  if (agents.length === 1 || agent?.path?.[1] !== 'entries') {
    const edits = [denial(config.tools, ['tools'], tools)];
    return { id: `deny:${tools.join('+')}`, summary: `Deny ${listOf(tools)}.`, edits };
  }
  return {
    id: `deny:${tools.join('+')}:${agentId}`,
    summary: `Deny ${listOf(tools)} to the agent "${agentId}".`,
    edits: [denial(agent.entry.tools, [...agent.path, 'tools'], tools)],
  };
}

/**
 * Only the first entry of `toolsBySender` that matches a sender counts, and an agent's entries come before the global
 * ones. So the tools are denied in every entry but the owner's, and the owner gets one that keeps today's policy.
 */
function denyStrangers(config: JsonObject, agentId: string, tools: string[]): Advice {
  const agent = agentsOf(config).find(({ id }) => id === agentId);
  const own = objectAt(agent?.entry, 'tools', 'toolsBySender');
  const owners = textsAt(config, 'commands', 'ownerAllowFrom').filter((owner) => owner !== '*');
  const id = `deny-strangers:${tools.join('+')}`;
  if (Object.keys(own).length > 0 && agent?.path?.[1] !== 'entries') {
    return { id, summary: `Deny ${listOf(tools)}.`, edits: [denial(config.tools, ['tools'], tools)] };
  }
  const global = { '*': {}, ...objectAt(config, 'tools', 'toolsBySender') };
  const scopes = [
    { policies: own, path: [...(agent?.path ?? []), 'tools', 'toolsBySender'] },
    ...(Object.hasOwn(own, '*') ? [] : [{ policies: global, path: ['tools', 'toolsBySender'] }]),
  ];
  const edits = scopes.flatMap(({ policies, path }) => senderEdits(policies, path, { tools, owners }));
  const spared = owners.length > 0 && !scopes.some(({ policies }) => namesPeople(policies));
  const summary = spared
    ? `Deny ${listOf(tools)} to every sender but you (commands.ownerAllowFrom).`
    : `Deny ${listOf(tools)} to every sender in a chat. You keep yours in the Control UI and the terminal; to keep them in a chat too, give your own id an entry in toolsBySender.`;
  return { id: Object.keys(own).length > 0 ? `${id}:${agentId}` : id, summary, edits };
}

function senderEdits(
  policies: JsonObject,
  path: string[],
  { tools, owners }: { tools: string[]; owners: string[] },
): Edit[] {
  const keys = Object.keys(policies);
  const denials = keys
    .filter((key) => !owners.some((owner) => isKeyOf(owner, key)))
    .map((key) => denial(policies[key], [...path, key], tools));
  if (!Object.hasOwn(policies, '*') || namesPeople(policies)) return denials;
  const unlisted = owners.filter((owner) => !keys.some((key) => isKeyOf(owner, key)));
  return [...denials, ...unlisted.map((owner) => ({ path: [...path, senderKey(owner)], value: policies['*'] }))];
}

/** An entry by name may be the owner's, and a new entry by id would then replace it with a looser one. */
function namesPeople(policies: JsonObject): boolean {
  return Object.keys(policies).some((key) => /^(?:username|name):/i.test(key));
}

function senderKey(owner: string): string {
  const [, channel, id] = /^([a-z][\w-]*):(?:user:)?(.+)$/i.exec(owner) ?? [];
  return channel ? `channel:${channel}:${id}` : `id:${owner}`;
}

function isKeyOf(owner: string, key: string): boolean {
  const full = senderKey(owner).toLowerCase();
  const id = full.replace(/^(?:channel:[^:]+|id):/, '');
  return [full, id, `id:${id}`, `e164:${id}`].includes(key.trim().toLowerCase());
}

function listOf(tools: string[]): string {
  return new Intl.ListFormat('en-GB').format(tools);
}
