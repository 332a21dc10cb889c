import type { ChatReply, ChatRequest } from '../../core/chat.ts';
import type { Run } from '../run.ts';
import { putArtifact } from '../store/artifacts.ts';

const MAX_CHARACTERS = 2_000_000;

/** What passed between one agent and its model, as the proxy saw it outside the sandbox. */
export class Transcript {
  readonly #entries: string[] = [];
  /** Each request repeats the conversation so far. */
  readonly #known = new Set<string>();
  #characters = 0;
  #leftOut = 0;

  /** An entry is kept whole or not at all, since half of a secret would not be redacted. */
  #add(heading: string, text: string): void {
    if (this.#characters + text.length > MAX_CHARACTERS) this.#leftOut++;
    else {
      this.#characters += text.length;
      this.#entries.push(`## ${heading}\n${text}\n`);
    }
  }

  request({ messages }: ChatRequest): void {
    for (const message of messages) {
      if (message.role === 'assistant') continue;
      const key = `${message.role === 'tool' ? message.callId : ''} ${message.text}`;
      if (this.#known.has(key)) continue;
      if (this.#characters + key.length <= MAX_CHARACTERS) this.#known.add(key);
      this.#add(message.role === 'tool' ? 'Result' : 'Prompt', message.text);
    }
  }

  reply({ text, calls }: ChatReply): void {
    if (text) this.#add('Model', text);
    for (const { name, args } of calls) this.#add('Call', `${name} ${JSON.stringify(args)}`);
  }

  /** Stores it, redacted, as `transcript-NN-ROLE.log`. A stage that starts again gets the next number. */
  async store(run: Run, role: string): Promise<void> {
    if (this.#entries.length === 0) return;
    const end = this.#leftOut > 0 ? [`(Entries that did not fit: ${this.#leftOut})\n`] : [];
    await run.write(async (held) => {
      const names = held.tx.db.selectFrom('artifacts').select('name').where('job_id', '=', held.job.id);
      const earlier = await names.where('name', 'like', 'transcript-%').execute();
      const name = `transcript-${String(earlier.length + 1).padStart(2, '0')}-${role}.log`;
      await putArtifact(held, name, [...this.#entries, ...end].join('\n'));
    });
  }
}
