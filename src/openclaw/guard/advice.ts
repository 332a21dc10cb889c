/** What an owner should know of their own configuration, where it weakens the guard or keeps them from using it. */
import { isObject, type JsonObject, valueAt } from '../../core/json.ts';
import { type Agent, agentsOf } from '../copy/agents.ts';
import { isOff, objectAt, textsAt } from '../copy/values.ts';

/** Keys of `channels` that hold settings for all of them. */
const NOT_A_CHANNEL = /^(?:defaults|modelByChannel)$/;

export function enabledChannels(config: JsonObject): string[] {
  return Object.entries(objectAt(config, 'channels')).flatMap(([id, own]) =>
    NOT_A_CHANNEL.test(id) || isOff(own) ? [] : id,
  );
}

export function namesOwner(config: JsonObject): boolean {
  return textsAt(config, 'commands', 'ownerAllowFrom').some((owner) => owner.trim() !== '*');
}

export function ownerAdvice(config: JsonObject): string[] {
  if (namesOwner(config)) return [];
  const channels = enabledChannels(config);
  const entries = (channels.length > 0 ? channels : ['telegram']).map((id) => `${id}:YOUR_ID`);
  return [
    'commands.ownerAllowFrom names nobody. Until it does, in a chat app you count as a stranger: the agent gets no shell ' +
      'and none of your files, you cannot approve anything, and no notice reaches you. The Control UI is not affected. ' +
      `Send /whoami to the agent for your id, then run: openclaw config set commands.ownerAllowFrom '${JSON.stringify(entries)}'`,
  ];
}

/** Code mode is on for some models unless it is configured, and a model's own setting can turn it on too. */
function mayUseCodeMode(config: JsonObject, entry: JsonObject): boolean {
  const enabled = (setting: unknown): unknown => (isObject(setting) ? setting.enabled : setting);
  const global = valueAt(config, 'tools', 'codeMode');
  const models = [objectAt(config, 'agents', 'defaults', 'models'), objectAt(entry, 'models')].flatMap(Object.values);
  const isOn = enabled(valueAt(entry, 'tools', 'codeMode')) ?? (global === undefined ? 'auto' : enabled(global));
  return Boolean(isOn) || models.some((model) => enabled(valueAt(model, 'codeMode')));
}

/** The agents whose code mode may run on the `node` executor. */
export function agentsOnNodeExecutor(config: JsonObject): Agent[] {
  const executorOf = (entry: JsonObject): unknown =>
    valueAt(entry, 'tools', 'codeMode', 'executor') ?? valueAt(config, 'tools', 'codeMode', 'executor');
  return agentsOf(config).filter(({ entry }) => mayUseCodeMode(config, entry) && executorOf(entry) !== 'quickjs');
}

function codeModeAdvice(config: JsonObject): string[] {
  const exposed = agentsOnNodeExecutor(config);
  if (exposed.length === 0) return [];
  return [
    `Code mode may run on the "node" executor for ${exposed.map(({ id }) => `agent "${id}"`).join(', ')}. That executor is no ` +
      'security boundary: the guard judges the tools that a script calls, but not a script that breaks out. ' +
      'Set tools.codeMode to { enabled: "auto", executor: "quickjs" }, or to false.',
  ];
}

export function adviceFor(config: JsonObject): string[] {
  return [...ownerAdvice(config), ...codeModeAdvice(config)];
}
