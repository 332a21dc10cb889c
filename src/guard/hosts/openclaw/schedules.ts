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

export interface Job {
  id: string;
  name: string;
  text: string;
}

/** A text that the agent gave to a later run after it had read something untrusted. */
interface Written {
  head: string;
  /** The owner dictated or approved it, or it is only a name. */
  isAccepted: boolean;
}

function collapse(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** The instructions that a call leaves for a later run. */
export function instructionsIn({ tool, args }: ToolCall, keys = INSTRUCTIONS): string[] {
  const leaves = WRITES_SCHEDULES.test(tool) ? [...leavesOf(args)] : [];
  return leaves.filter(({ key, text, isKey }) => !isKey && keys.test(key) && text.trim() !== '').map(({ text }) => text);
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
  recordCall(call: ToolCall, isAccepted: boolean): void {
    const names = instructionsIn(call, /^name$/i).map((text) => ({ text, isAccepted: true }));
    const texts = [...names, ...instructionsIn(call).map((text) => ({ text, isAccepted }))];
    if (texts.length === 0) return;
    const written = new Map(this.#read().map((entry) => [entry.head, entry]));
    for (const { text, isAccepted } of texts) {
      const head = collapse(text).slice(0, HEAD);
      const isName = !instructionsIn(call).includes(text);
      if (!isName || !written.has(head)) written.set(head, { head, isAccepted });
    }
    if (written.size > MAX_TEXTS) throw new Error(`${this.#file} is full`);
    writeStored(this.#file, JSON.stringify({ format: 1, texts: [...written.values()] }));
  }

  /** `tainted`: a tainted conversation wrote some of `text`. `unapproved`: and the owner did not agree to that part. */
  standingOf(text: string): 'owners' | 'tainted' | 'unapproved' {
    const collapsed = collapse(text);
    const found = this.#read().filter(({ head }) => collapsed.includes(head));
    if (found.length === 0) return 'owners';
    return found.every(({ isAccepted }) => isAccepted) ? 'tainted' : 'unapproved';
  }

  #read(): Written[] {
    return readStored<{ texts: Written[] }>(this.#file)?.texts ?? [];
  }
}
