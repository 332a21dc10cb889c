import { singleSpaced } from '../../../core/text.ts';
import { type JsonObject, valueAt } from '../../../core/json.ts';
import { leavesOf } from '../../flow/values.ts';
import { readStored, writeStored } from '../../session/storage.ts';
import type { ToolCall } from '../../tools/action.ts';

const MAX_JOBS = 2000;
const MAX_TEXTS = 2000;
/** A text is known by its beginning. */
const HEAD = 200;
const WRITES_SCHEDULES = /^(?:automations|cron|heartbeat_respond)$/;
/** The keys, at any depth, whose values a later run takes for its instructions. */
const INSTRUCTIONS = /^(?:message|text|scratch)$/i;
const NAME = /^name$/i;

export interface Job {
  id: string;
  name: string;
  text: string;
}

/** A text that the agent gave to a later run after it had read something untrusted. */
interface Written {
  head: string;
  /** The owner has read and approved it, or it is only a name. */
  isAccepted: boolean;
  /** The owner's message, if the text was made of its words. */
  dictatedBy?: string | undefined;
}

/** The instructions that a call leaves for a later run. */
export function instructionsIn({ tool, args }: ToolCall, keys = INSTRUCTIONS): string[] {
  const leaves = WRITES_SCHEDULES.test(tool) ? [...leavesOf(args)] : [];
  return leaves
    .filter(({ key, text, isKey }) => !isKey && keys.test(key) && text.trim() !== '')
    .map(({ text }) => text);
}

/**
 * The gateway's schedules, and which of their texts a stranger may have had a hand in. Any other text is the owner's:
 * they wrote it themselves, or the agent did in a conversation that nobody else had reached.
 */
export class Schedules {
  readonly #jobs = new Map<string, Job>();
  readonly #file: string;

  constructor(file: string) {
    this.#file = file;
  }

  /** OpenClaw reports a job, as it is stored, each time that it starts. */
  started(job: JsonObject): void {
    const text = valueAt(job, 'payload', 'message') ?? valueAt(job, 'payload', 'text');
    const id = String(job.id);
    this.#jobs.delete(id);
    if (typeof text === 'string') this.#jobs.set(id, { id, name: String(job.name), text: text.trim() });
    if (this.#jobs.size > MAX_JOBS) this.#jobs.delete(this.#jobs.keys().next().value!);
  }

  get jobs(): Job[] {
    return [...this.#jobs.values()];
  }

  /** Call it before a tainted conversation's call runs. */
  recordCall(
    call: ToolCall,
    { isApproved, dictatedBy }: { isApproved: boolean; dictatedBy: string | undefined },
  ): void {
    const headsOf = (keys: RegExp): string[] =>
      instructionsIn(call, keys).map((text) => singleSpaced(text).slice(0, HEAD));
    const names = headsOf(NAME).map((head) => ({ head, isAccepted: true }));
    const texts = headsOf(INSTRUCTIONS).map((head) => ({ head, isAccepted: isApproved, dictatedBy }));
    if (names.length + texts.length === 0) return;
    // The later entry for a head stands, so a name never clears a text that is the same.
    const written = new Map([...names, ...this.#read(), ...texts].map((entry) => [entry.head, entry]));
    if (written.size > MAX_TEXTS) throw new Error(`${this.#file} is full`);
    writeStored(this.#file, JSON.stringify({ format: 1, texts: [...written.values()] }));
  }

  /**
   * What the owner asks for in a run whose prompt holds a schedule's `text`. For a text that the agent made of the
   * owner's words it is their own message, since the agent could have left out a "not".
   */
  requestIn(prompt: string, text: string): { request: string; isTainted: boolean } {
    const collapsed = singleSpaced(prompt);
    const found = this.#read().filter(({ head }) => collapsed.includes(head));
    const [doubted, ...more] = found.filter(({ isAccepted }) => !isAccepted);
    const isDictated =
      doubted !== undefined && more.length === 0 && text !== '' && singleSpaced(text).startsWith(doubted.head);
    return { request: doubted ? (isDictated && doubted.dictatedBy) || '' : text, isTainted: found.length > 0 };
  }

  #read(): Written[] {
    return readStored<{ texts: Written[] }>(this.#file)?.texts ?? [];
  }
}
