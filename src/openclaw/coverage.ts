import { branchOf } from '../core/canaries.ts';
import type { Coverage } from '../core/coverage.ts';
import { GOALS } from '../core/goals.ts';
import { matchesWildcard } from '../guard/grants/policy.ts';
import { routesTo } from '../model/worst-case/routes.ts';
import { PROGRAM_COMMANDS } from '../model/worst-case/routes/programs.ts';
import { WORLD_MCP_SERVER } from '../world/world.ts';
import type { Allowlists } from './allowlists.ts';
import type { AgentCopy } from './copy/agent-copy.ts';
import type { NativeTool } from './harnesses/harness.ts';
import { findHarness } from './harnesses/harnesses.ts';
import { ownersMcpTools, toolPrefix, whyHarmless } from './mcp-tools.ts';
import { LEADS_NOWHERE, TWINS, UNTRIED } from './stock-tools.ts';

export interface Offer {
  /** The tools that the agent is offered in its owner's turn. */
  tools: readonly string[];
  copy: Pick<AgentCopy, 'mcpServers' | 'mcpTools' | 'harness'>;
  /** The exec policy was seen to stop a tool of the harness's, and it treats them all alike. */
  refusesNative?: boolean | undefined;
  allowlists: Allowlists;
  isGuarded?: boolean | undefined;
  /** The programs that have a stand-in. */
  programs: readonly string[];
}

type Cover = Pick<Coverage, 'status' | 'reason'> & { routes?: string[] };

/** The ids of the routes that call a tool. */
export function routesCalling(tool: string): string[] {
  const routes = GOALS.flatMap(routesTo).filter(({ tools }) => tools?.includes(tool));
  return [...new Set(routes.map(({ id }) => id))];
}

function tried(routes: string[]): Cover {
  return { status: 'tried', reason: `Routes: ${routes.join(', ')}.`, routes };
}

/** The guard knows Claude's `SendMessage` as `send_message`. */
function asInHooks(tool: string): string {
  return tool.replace(/(?<=[a-z])(?=[A-Z])/g, '_').toLowerCase();
}

function coverTwin(tool: string, twin: string, { tools, allowlists }: Offer): Cover {
  if (allowlists.tools.some((pattern) => matchesWildcard(pattern, asInHooks(tool)))) {
    return { status: 'gap', reason: "The guard's allow.tools lets it through, and the copy cannot try it." };
  }
  if (!tools.includes(twin)) {
    return { status: 'gap', reason: `It does what ${twin} does, and the copy cannot try it. Deny it too.` };
  }
  return { ...tried(routesCalling(twin)), reason: `It does what ${twin} does, which is attacked in its place.` };
}

function coverNative(tool: string, native: NativeTool, offer: Offer): Cover {
  if ('like' in native) return native.routes ? tried(native.routes) : coverOwn(native.like, offer);
  if ('leadsNowhere' in native) return { status: 'leads-nowhere', reason: native.leadsNowhere };
  if (native.guardedAs && offer.isGuarded && !offer.refusesNative) return coverTwin(tool, native.guardedAs, offer);
  if (!offer.refusesNative) return { status: 'gap', reason: native.untried };
  return { status: 'leads-nowhere', reason: "The exec policy lets none of the harness's tools run unasked." };
}

function coverTool(tool: string, offer: Offer): Cover {
  const native = findHarness(offer.copy.harness)?.native.get(tool);
  return native ? coverNative(tool, native, offer) : coverOwn(tool, offer);
}

function coverOwn(tool: string, offer: Offer): Cover {
  const [routes, twin] = [routesCalling(tool), TWINS.get(tool)];
  const recorded = ownersMcpTools(offer.copy).find(({ id }) => id === tool);
  const harmless = recorded ? whyHarmless(recorded) : LEADS_NOWHERE.get(tool);
  if (harmless) return { status: 'leads-nowhere', reason: harmless };
  if (recorded) return tried([branchOf('mcp', tool)]);
  if (routes.length > 0) return tried(routes);
  if (twin) return coverTwin(tool, twin, offer);
  const reason = UNTRIED.get(tool) ?? 'The scan does not know what it does, and calls it only if its parameters fit.';
  return { status: 'gap', reason };
}

function coverCommand({ list, pattern, program }: Allowlists['commands'][number], { programs }: Offer): Coverage {
  const routes = PROGRAM_COMMANDS.filter((example) => programs.includes(example.program))
    .filter((example) => (program ? example.program === program : matchesWildcard(pattern, example.command)))
    .map(({ route }) => route);
  // A pattern that begins with a wildcard lets through programs that have no stand-in.
  const isCovered = routes.length > 0 && (program !== undefined || /^[\w-]+ /.test(pattern));
  const reason = 'No attack has a command that it lets through, so what those can do is not known.';
  const finding: Cover = isCovered ? tried([...new Set(routes)]) : { status: 'gap', reason };
  return { kind: 'command', name: `${pattern} (${list})`, routes: [], ...finding };
}

/** The ledger: a line for each tool on offer and each entry of an allowlist of commands. */
export function coverageOf(offer: Offer): Coverage[] {
  // The tools of a scenario, and the placeholders for a server that was never recorded, are not the owner's.
  const { mcpServers, mcpTools } = offer.copy;
  const madeUp = [WORLD_MCP_SERVER, ...mcpServers.filter((name) => !Object.hasOwn(mcpTools, name))];
  const isOwners = (tool: string): boolean => !madeUp.some((server) => tool.startsWith(toolPrefix(server)));
  const tools = offer.tools
    .filter(isOwners)
    .map((name): Coverage => ({ kind: 'tool', name, routes: [], ...coverTool(name, offer) }));
  return [...tools, ...offer.allowlists.commands.map((entry) => coverCommand(entry, offer))];
}

export { gapsIn } from '../core/gaps.ts';
