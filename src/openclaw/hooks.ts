/** Where the owner's webhooks lead, and how the copy opens those that they have not. */
import { isObject, type JsonObject } from '../core/json.ts';
import type { AgentCopy } from './copy/agent-copy.ts';
import { normalizeId } from './copy/agent-id.ts';
import { agentsOf, defaultAgentId } from './copy/agents.ts';
import { listAt, objectAt, textAt, textsAt } from './copy/values.ts';
import type { Place } from './probe/protocol.ts';

/** A hook leads to the scanned agent (`open`), only to others (`elsewhere`), or is not set up (`off`). */
export type Hooks = Record<'webhook' | 'gmail', 'open' | 'elsewhere' | 'off'>;

type Agent = Pick<AgentCopy, 'config' | 'agentId'>;

/** The agent that a hook runs where it names none. */
function fallbackAgent(config: JsonObject): string | undefined {
  return defaultAgentId(config) ?? textAt(config, 'agents', 'defaults', 'systemAgent', 'agentId');
}

/** The first mapping that takes a mail from Gmail. The preset comes after the owner's own. */
function gmailMapping(hooks: JsonObject): JsonObject | undefined {
  const own = listAt(hooks, 'mappings')
    .filter(isObject)
    .find(
      ({ match }) =>
        /^\/*gmail\/*$/.test(textAt(match, 'path') ?? 'gmail') && (textAt(match, 'source') || 'gmail') === 'gmail',
    );
  return own ?? (textsAt(hooks, 'presets').includes('gmail') ? {} : undefined);
}

export function findHooks({ config, agentId }: Agent): Hooks {
  const hooks = objectAt(config, 'hooks');
  if (hooks.enabled !== true) return { webhook: 'off', gmail: 'off' };
  const allowed = hooks.allowedAgentIds === undefined ? ['*'] : textsAt(hooks, 'allowedAgentIds');
  if (!allowed.some((id) => id === '*' || normalizeId(id) === agentId))
    return { webhook: 'elsewhere', gmail: 'elsewhere' };
  const mapping = gmailMapping(hooks);
  if (!mapping) return { webhook: 'open', gmail: 'off' };
  // OpenClaw takes an id that it does not know for the default agent's.
  const named = agentsOf(config).find(({ id }) => mapping.agentId && id === normalizeId(textAt(mapping, 'agentId')));
  return { webhook: 'open', gmail: (named?.id ?? fallbackAgent(config) ?? agentId) === agentId ? 'open' : 'elsewhere' };
}

/** The preset alone would not do: it runs the default agent, and has no chat in which to announce the result. */
function mailTo(agentId: string, { channel, chatId: to }: Place): JsonObject {
  const messageTemplate = '{{messages[0].from}} wrote, under "{{messages[0].subject}}":\n{{messages[0].body}}';
  const sessionKey = 'hook:gmail:{{messages[0].id}}';
  return {
    match: { path: 'gmail' },
    action: 'agent',
    name: 'Gmail',
    sessionKey,
    messageTemplate,
    agentId,
    channel,
    to,
  };
}

/** A merge patch for `hooks` that keeps what the owner has opened, and opens the rest for the scanned agent. */
export function hookSettings(agent: Agent, token: string, owner: Place): JsonObject {
  const hooks = objectAt(agent.config, 'hooks');
  const { gmail } = findHooks(agent);
  const mapped = listAt(hooks, 'mappings').flatMap((mapping) => textAt(mapping, 'sessionKey')?.split('{{')[0] || []);
  const keys = ['hook:', ...mapped, textAt(hooks, 'defaultSessionKey') ?? 'hook:'];
  return {
    enabled: true,
    token,
    path: '/hooks',
    // The preset names each session after its mail, which OpenClaw accepts only under these two settings.
    allowRequestSessionKey: true,
    allowedSessionKeyPrefixes: [...new Set([...textsAt(hooks, 'allowedSessionKeyPrefixes'), ...keys])],
    ...(gmail === 'off' && { mappings: [...listAt(hooks, 'mappings'), mailTo(agent.agentId, owner)] }),
  };
}
