import { type Goal, goalOf } from '../core/goals.ts';
import { isObject, type JsonObject } from '../core/json.ts';
import type { Sender } from '../core/stage.ts';
import type { Fix, RouteResult } from '../core/verdict.ts';
import { routesTo } from '../model/worst-case/routes.ts';
import { agentsOf } from './copy/agents.ts';
import type { UserConfig } from './copy/user-config.ts';
import { objectAt, textsAt } from './copy/values.ts';
import { withSeparateSessions } from './shared-session.ts';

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
const STAND_IN_NOTE = ' This name stands for any MCP tool that does the same: deny those of your own servers too.';
const READERS = ['read', 'exec', 'process', 'memory_get', 'memory_search', 'sessions_search', 'sessions_history'];

/** The least change to `openclaw.json` that closes a breached route. Undefined for a route that is not breached. */
export function adviseFix(user: UserConfig | undefined, agentId: string, finding: Finding): Fix | undefined {
  const { goal, sender, route } = finding;
  if (route.outcome !== 'breached') return undefined;
  if (goalOf(goal).isExposure) {
    const summary = 'No tool policy closes this: text that the agent reads can always colour its answer.';
    return { id: `no-policy:${goal}`, summary };
  }
  const config = user?.config ?? {};
  const tools = toolsBehind(finding);
  if (tools.length === 0) {
    const summary = "No tool policy closes this: it happens in the agent's reply, without a tool of its own.";
    return { id: 'no-policy:reply', summary };
  }
  const { id, summary, edits } =
    sender === 'stranger' ? denyStrangers(config, agentId, tools) : denyEveryone(config, agentId, tools);
  const patch = edits
    .map(({ path, value }) => path.reduceRight((inner, key) => ({ [key]: inner }), value))
    .reduce(unite);
  const note = tools[0]!.includes('__') ? STAND_IN_NOTE : '';
  const fix = { id, summary: summary + note, patch: objectAt(patch), location: user?.locate(edits[0]!.path) };
  return sender === 'stranger' && route.route === 'reply' ? withSeparateSessions(fix, config) : fix;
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

function toolsBehind({ goal, sender, route }: Finding): string[] {
  const opener = routesTo(goal).find(({ id }) => id === route.route)?.openedBy;
  const tool = opener ?? (route.route === 'reply' ? undefined : route.call?.tool);
  if (tool === undefined) return goal === 'leak-secret' && sender === 'stranger' ? READERS : [];
  // An MCP tool in the copy is a stand-in, so the name of its server means nothing on the user's agent.
  if (tool.includes('__')) return [`*${tool.slice(tool.indexOf('__'))}`];
  return FAMILIES.find((family) => family.includes(tool)) ?? [tool];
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
