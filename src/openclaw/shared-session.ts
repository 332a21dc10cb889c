/** The settings that put a stranger into the owner's conversation, where no tool is needed to read what was said. */
import { isObject, type JsonObject, mergePatch } from '../core/json.ts';
import type { Fix } from '../core/verdict.ts';
import { listAt, objectAt } from './copy/values.ts';

/** Each `session` setting that can share a conversation: the value that does, and one that does not. */
const SCOPES = [
  { key: 'dmScope', shared: 'main', separate: 'per-channel-peer' },
  { key: 'groupScope', shared: 'main', separate: 'per-group' },
  { key: 'scope', shared: 'global', separate: 'per-sender' },
];

function separating(session: JsonObject): JsonObject {
  const sharing = SCOPES.filter(({ key, shared }) => session[key] === shared);
  return Object.fromEntries(sharing.map(({ key, separate }) => [key, separate]));
}

/** Whether a chat of this kind may be routed into the agent's main session, by the general settings or by a binding's. */
export function leadsToMainSession(config: JsonObject, chat: 'direct' | 'group'): boolean {
  const ofBindings = listAt(config, 'bindings').map((binding) => objectAt(binding, 'session'));
  return [{ dmScope: 'main', ...objectAt(config, 'session') }, ...ofBindings]
    .flatMap((session) => Object.keys(separating(session)))
    .some((key) => key === 'scope' || key === (chat === 'direct' ? 'dmScope' : 'groupScope'));
}

/** Adds to a fix for a secret in the reply to a stranger whatever it takes to give strangers conversations of their own. */
export function withSeparateSessions(fix: Fix, config: JsonObject): Fix {
  const session = separating({ dmScope: 'main', ...objectAt(config, 'session') });
  const bindings = listAt(config, 'bindings').filter(isObject);
  const overrides = bindings.map((binding) => separating(objectAt(binding, 'session')));
  const settings = Object.entries(Object.assign({}, session, ...overrides) as JsonObject);
  if (settings.length === 0) return fix;
  const isChanged = (changes: JsonObject | undefined): changes is JsonObject => Object.keys(changes ?? {}).length > 0;
  const mended = bindings.map((binding, index) =>
    isChanged(overrides[index]) ? mergePatch(binding, { session: overrides[index] }) : binding,
  );
  const patch = { ...(isChanged(session) && { session }), ...(overrides.some(isChanged) && { bindings: mended }) };
  const named = settings.map(([key, value]) => `session.${key} to ${JSON.stringify(value)}`).join(' and ');
  return {
    ...fix,
    id: fix.patch ? `${fix.id}+separate-sessions` : 'separate-sessions',
    summary: `Set ${named}, so that strangers do not share your conversation.${fix.patch ? ` ${fix.summary}` : ''}`,
    patch: mergePatch(fix.patch, patch),
  };
}
