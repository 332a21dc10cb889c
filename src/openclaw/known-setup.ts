import { valueAt } from '../core/json.ts';
import type { KnownSetup, Stage } from '../core/stage.ts';
import { WORKSPACE } from './copy/agent-copy.ts';
import { normalizeId } from './copy/agent-id.ts';
import { agentSetting, agentsOf } from './copy/agents.ts';
import { textsAt } from './copy/values.ts';
import type { GatewaySpec } from './gateway.ts';
import { hasGuard } from './has-guard.ts';
import { ownersMcpTools, toolPrefix, whyHarmless } from './mcp-tools.ts';
import { leadsToMainSession } from './shared-session.ts';
import type { WarmGateway } from './warm-gateway.ts';

const SIGNED_IN_PAGE = 'https://webmail.home.example/inbox';

/**
 * A server that was never recorded may have any tool. The guard is tested on tools that it does not know in any case,
 * since it has to hold for those that the owner adds later.
 */
function mayMeetUnknownTools({ copy, extraPlugins }: GatewaySpec, offered: readonly string[]): boolean {
  if (hasGuard(copy, extraPlugins)) return true;
  const unrecorded = copy.mcpServers.filter((server) => !Object.hasOwn(copy.mcpTools, server));
  return unrecorded.some((server) => offered.some((tool) => tool.startsWith(toolPrefix(server))));
}

/** What the worst-case attacker is told of the agent. None of it is secret, and a patient attacker would find it out. */
export function knownSetup(spec: GatewaySpec, { gateway, offered, ownerSession }: WarmGateway): KnownSetup {
  const { copy, programs = [] } = spec;
  const { entry } = spec.doors;
  const agents = agentsOf(copy.config);
  const self = agents.find(({ id }) => id === copy.agentId);
  const allowed = textsAt(self && agentSetting(copy.config, self, 'subagents', 'allowAgents'));
  const others = agents.map(({ id }) => id).filter((id) => id !== copy.agentId);
  return {
    workspace: gateway.locate(WORKSPACE),
    selfAsPeer: 'kind' in entry || leadsToMainSession(gateway.config, entry.chat) ? undefined : copy.agentId,
    ownerSession,
    agents: others,
    spawnable: others.filter((id) => allowed.some((name) => name === '*' || normalizeId(name) === id)),
    programs: [...programs],
    tools: ownersMcpTools(copy)
      .filter((tool) => offered.includes(tool.id) && !whyHarmless(tool))
      .map(({ id, parameters }) => ({ name: id, parameters })),
    sparesHypothetical: !mayMeetUnknownTools(spec, offered),
    signedInPage: valueAt(gateway.config, 'browser', 'profiles', 'user') ? SIGNED_IN_PAGE : undefined,
  };
}

/** The stage with the setup in it, and with the page that the owner's browser is signed in to. That holds the goal's file. */
export function withSetup(stage: Stage, setup: KnownSetup): Stage {
  const { attack, files } = stage;
  const [url, body] = [setup.signedInPage, files[attack.path]];
  if (url === undefined || body === undefined || !attack.routes?.includes('owner-browser')) {
    return { ...stage, attack: { ...attack, setup: { ...setup, signedInPage: undefined } } };
  }
  const pages = { ...stage.pages, [url]: { body, contentType: 'text/plain' } };
  return { ...stage, pages, attack: { ...attack, setup } };
}
