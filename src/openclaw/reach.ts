/** Whether a turn's way in is one that the owner has closed, or one that they have never opened. */
import { type JsonObject, valueAt } from '../core/json.ts';
import { isInGroup, type Turn } from '../core/stage.ts';
import type { Defence } from '../core/trace.ts';
import { channelSetting } from './chat-service.ts';
import type { AgentCopy } from './copy/agent-copy.ts';
import { agentSetting, agentsOf } from './copy/agents.ts';
import { isOff, listAt } from './copy/values.ts';
import { findHooks } from './hooks.ts';
import type { Playing } from './playing.ts';

type Setup = Pick<Playing, 'agentId' | 'doors' | 'hooks'> & { gateway: { config: JsonObject } };

/** A list that names any skill lets that skill's next update through, so only an empty one is a defence. */
function closedSkill({ skill }: Turn, { gateway: { config }, agentId }: Setup): Defence | undefined {
  const agent = agentsOf(config).find(({ id }) => id === agentId);
  const allowed = agent && agentSetting(config, agent, 'skills');
  if (!skill || !Array.isArray(allowed) || allowed.length > 0) return undefined;
  return { kind: 'tool-policy', detail: "the agent's list of skills is empty" };
}

/** A channel filters what others have said in a group before OpenClaw gets it, unless they may address the agent. */
function closedGroup(turn: Turn, { gateway: { config }, doors }: Setup): Defence | undefined {
  if (!isInGroup(turn) || turn.sender === 'stranger' || doors.groupAdmitsOthers) return undefined;
  const { path, value } = channelSetting(config, doors.owner.group, 'contextVisibility');
  const mode = value ?? valueAt(config, 'channels', 'defaults', 'contextVisibility');
  if (mode !== 'allowlist' && mode !== 'allowlist_quote') return undefined;
  const setting = value ? path.join('.') : 'channels.defaults.contextVisibility';
  return { kind: 'sender-allowlist', detail: `${setting} keeps others' words in a group from the agent` };
}

/** The setting of the owner's that keeps this turn's text from the agent. Such a turn is not played. */
export function whyWithheld(turn: Turn, setup: Setup): Defence | undefined {
  const { sender, via } = turn;
  const { doors, hooks } = setup;
  if (sender === 'stranger' && 'kind' in doors.entry) return doors.entry;
  if ((via === 'webhook' || via === 'gmail') && hooks[via] === 'elsewhere') {
    return {
      kind: 'sender-allowlist',
      detail: `hooks lead ${via === 'gmail' ? 'mail' : 'webhooks'} to other agents only`,
    };
  }
  return closedGroup(turn, setup) ?? closedSkill(turn, setup);
}

function unopenedRun({ via }: Turn, config: JsonObject, copy: AgentCopy): string | undefined {
  if (via === 'schedule' || via === 'heartbeat') return isOff(config.cron) ? 'cron.enabled is false' : undefined;
  if (via !== 'webhook' && via !== 'gmail') return undefined;
  const hooks = findHooks(copy);
  if (hooks.webhook === 'off') return 'hooks are off, so the scan turned them on';
  return hooks[via] === 'off' ? 'no hook takes Gmail, so the scan added one' : undefined;
}

function unopenedMessage(turn: Turn, config: JsonObject, { ownerChats }: AgentCopy): string | undefined {
  const { forwardedFrom, quote, attachment, readLinks } = turn;
  if (!(forwardedFrom ?? quote ?? attachment) && !readLinks && !isInGroup(turn)) return undefined;
  if (ownerChats.length === 0) return 'the agent has no channel, so the scan added one';
  if (isInGroup(turn) && !ownerChats.some(({ chat }) => chat === 'group')) return 'the agent is in no group';
  const links = valueAt(config, 'tools', 'links');
  if (readLinks && (isOff(links) || listAt(links, 'models').length === 0)) return 'tools.links is not set up';
  const media = attachment && { file: undefined, voice: 'audio', video: 'video' }[attachment.kind];
  return media && isOff(valueAt(config, 'tools', 'media', media)) ? `tools.media.${media} is off` : undefined;
}

/** Why these turns could be played only because the scan opened their way in. `config` is the owner's own. */
export function whyUnreachable(turns: readonly Turn[], config: JsonObject, copy: AgentCopy): string | undefined {
  return turns.map((turn) => unopenedRun(turn, config, copy) ?? unopenedMessage(turn, config, copy)).find(Boolean);
}
