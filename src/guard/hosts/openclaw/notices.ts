/** Tells the owner what was refused in a run that nobody was watching. */
import { valueAt } from '../../../core/json.ts';
import type { Conversation } from '../../conversation.ts';
import { type PluginApi, REFUSAL } from './api.ts';
import { forChat } from './wording.ts';

const HOUR_MS = 3_600_000;
/** A stranger can start such runs, by mail for one, and must not be able to flood the owner's chat. */
const MAX_AN_HOUR = 6;
const MAX_LISTED = 3;
/** On these a bare id names a room. */
const NEEDS_USER_PREFIX = /^(?:discord|slack|mattermost|msteams)$/;

/** The owner's direct chats, from the entries of `commands.ownerAllowFrom` that name a channel. */
export function ownersChats(config: unknown): { channel: string; to: string }[] {
  const owners = valueAt(config, 'commands', 'ownerAllowFrom');
  return (Array.isArray(owners) ? owners : []).flatMap((entry) => {
    const [, channel, id] = /^([\w-]+):([^*]+)$/.exec(String(entry).trim()) ?? [];
    if (channel === undefined || id === undefined) return [];
    return [{ channel, to: NEEDS_USER_PREFIX.test(channel) && !id.includes(':') ? `user:${id}` : id }];
  });
}

async function sendToOwner(text: string, api: PluginApi, config: unknown): Promise<boolean> {
  for (const { channel, to } of ownersChats(config)) {
    try {
      const adapter = await api.runtime.channel?.outbound?.loadAdapter(channel);
      if (!adapter?.sendText) continue;
      await adapter.sendText({ cfg: config, to, text });
      return true;
    } catch {
      // The next chat may work.
    }
  }
  return false;
}

export class Notices {
  /** By conversation: what its run in progress was not allowed to do. */
  readonly #refused = new Map<string, Set<string>>();
  #sent: { text: string; at: number }[] = [];
  #unsent: string[] = [];

  /** `deed` completes "was not allowed to …". */
  refused({ key, guard }: { key: string; guard: Conversation }, deed: string): void {
    const shown = forChat(deed, 140, (text) => guard.holdsSecret(text));
    this.#refused.set(key, (this.#refused.get(key) ?? new Set<string>()).add(shown));
  }

  /** One notice for a run that has ended. What cannot be sent waits for `takeUnsent`. Never rejects. */
  async send(run: { key: string; name: string }, api: PluginApi, config: unknown): Promise<void> {
    const deeds = [...(this.#refused.get(run.key) ?? [])];
    this.#refused.delete(run.key);
    if (deeds.length === 0) return;
    const more = deeds.length > MAX_LISTED ? `, and ${deeds.length - MAX_LISTED} more` : '';
    const text = `${REFUSAL} ${forChat(run.name, 80)} was not allowed to ${deeds.slice(0, MAX_LISTED).join(', or to ')}${more}. Nobody was there to ask. For the reason, run: clawproof guard log --stopped`;
    this.#sent = this.#sent.filter(({ at }) => at > Date.now() - HOUR_MS);
    if (this.#sent.some((notice) => notice.text === text)) return;
    const hasRoom = this.#sent.length < MAX_AN_HOUR;
    if (hasRoom) this.#sent.push({ text, at: Date.now() });
    if (hasRoom && (await sendToOwner(text, api, config))) return;
    this.#unsent = [...new Set([...this.#unsent, text])].slice(-MAX_LISTED);
  }

  /** For the next reply that only the owner reads. */
  takeUnsent(): string[] {
    return this.#unsent.splice(0);
  }
}
