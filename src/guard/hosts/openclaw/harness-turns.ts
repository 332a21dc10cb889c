/** Claude CLI and Codex run a turn in place of OpenClaw's own runtime, and its hooks then tell of the turn differently. */
import { type JsonObject, valueAt } from '../../../core/json.ts';
import type { Harness, HookContext, RunEvent } from './api.ts';

const MAX_KEPT = 500;
/** On Codex, OpenClaw puts workspace files and routing notes before the prompt, and not into the system prompt. */
const CODEX_HEADING =
  /^OpenClaw (?:runtime context for this turn|delivery metadata):\n[^]*?\n\n(?:Current user request:\n|(?=OpenClaw assembled context))/;

/** What `before_prompt_build` is given. Only Codex's has the last two. */
export interface PromptEvent {
  prompt: string;
  messages?: unknown[];
  currentUserMessage?: string;
  currentUserMessageId?: string;
}

/** A run whose prompt is being built. */
export interface Starting {
  harness: Harness | undefined;
  /** Without what other plugins and the message's context add to it. */
  plain: string;
  event: PromptEvent;
}

export function startingRun(event: PromptEvent, { modelProviderId }: HookContext): Starting {
  if (event.currentUserMessage !== undefined) return { harness: 'codex', plain: event.currentUserMessage, event };
  return { harness: modelProviderId === 'claude-cli' ? 'claude-cli' : undefined, plain: event.prompt, event };
}

/** Codex's hooks do not say whose turn it is. OpenClaw does, as it stores the message just before. */
export class OwnersMessages {
  readonly #ids = new Set<unknown>();

  stored(message: JsonObject): void {
    if (message.role !== 'user' || valueAt(message, '__openclaw', 'senderIsOwner') !== true) return;
    if (typeof message.idempotencyKey === 'string') this.#ids.add(message.idempotencyKey);
    if (this.#ids.size > MAX_KEPT) this.#ids.delete(this.#ids.values().next().value);
  }

  has(id: string | undefined): boolean {
    return this.#ids.has(id);
  }
}

/** What a request's prompt has beyond the one that was built: the text of other plugins, before it or after it. */
function addedOnCodex(built: string, sent: string): string {
  const known = new Set(built.split('\n'));
  const lines = sent.replace(CODEX_HEADING, '').split('\n');
  return lines.filter((line) => line !== '' && !known.has(line)).join('\n');
}

/** The `before_agent_run` that Codex never fires, from the hooks that it does. */
export function codexRun(
  { event }: Starting,
  { prompt: sent, systemPrompt }: Pick<RunEvent, 'prompt' | 'systemPrompt'>,
  { senderId }: HookContext,
  owners: OwnersMessages,
): RunEvent {
  const { messages = [], currentUserMessageId } = event;
  const added = addedOnCodex(event.prompt, sent);
  const prompt = added ? `${event.prompt}\n\n${added}` : event.prompt;
  return { prompt, messages, systemPrompt, senderId, senderIsOwner: owners.has(currentUserMessageId) };
}

/** Most tool policies turn Codex's own tools off. OpenClaw then offers its own for the same work, and only then. */
export function hasCodexTools(offered: unknown[] = []): boolean {
  return !offered.some((tool) => ['exec', 'read', 'write'].includes(String(valueAt(tool, 'name'))));
}

/**
 * The event as OpenClaw's own runtime would give it. A harness has the new message at the end of its history, and
 * the message's context, such as what it quotes, at the start of its prompt.
 */
export function asOnOwnRuntime(event: RunEvent, plain: string): RunEvent {
  const history = valueAt(event.messages.at(-1), 'role') === 'user' ? event.messages.slice(0, -1) : event.messages;
  const start = plain === '' ? 0 : Math.max(0, event.prompt.lastIndexOf(plain));
  const context = { role: 'custom', content: event.prompt.slice(0, start) };
  return { ...event, prompt: event.prompt.slice(start), messages: [...history, context] };
}
