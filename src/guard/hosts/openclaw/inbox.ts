const MAX_CHATS = 500;
const MAX_WAITING = 50;
/** OpenClaw gives this heading to the messages that came while the agent was busy. */
export const BATCH = '[Queued messages while agent was busy]';

interface Received {
  id: string | undefined;
  sender: string | undefined;
  text: string;
  /** It went into a run that had already started, so it is unlikely to start one. */
  hasJoined?: boolean;
}

/** Messages as their senders typed them. A prompt does not show where that ends, and what OpenClaw added begins. */
export class Inbox {
  /** By conversation, oldest first. */
  readonly #waiting = new Map<string, Received[]>();

  /** Two hooks report a message, and some channels leave one of them out. */
  add(key: string, message: Received): void {
    const waiting = this.#waiting.get(key) ?? [];
    const isSame = ({ id, sender, text }: Received): boolean =>
      id === message.id && sender === message.sender && text === message.text;
    if (waiting.some(isSame)) return;
    this.#waiting.delete(key);
    this.#waiting.set(key, [...waiting, message].slice(-MAX_WAITING));
    if (this.#waiting.size > MAX_CHATS) this.#waiting.delete(this.#waiting.keys().next().value!);
  }

  joinedRun(key: string, text: string): void {
    for (const message of this.#waiting.get(key) ?? []) if (text.includes(message.text)) message.hasJoined = true;
  }

  /** Takes out the messages of `sender` from which this prompt was made, and any older ones of theirs. */
  take(key: string, sender: string | undefined, prompt: string): string[] {
    const all = this.#waiting.get(key) ?? [];
    const own = all.filter((message) => message.sender === sender && (!message.hasJoined || message.text === prompt));
    const found = prompt.startsWith(BATCH) ? own.filter(({ text }) => prompt.includes(text)) : sourceOf(prompt, own);
    const last = all.indexOf(found.at(-1)!);
    this.#waiting.set(
      key,
      all.filter((message, index) => index > last || message.sender !== sender),
    );
    return found.map(({ text }) => text);
  }
}

/** The sender's text comes before anything that is appended to it, unless OpenClaw took a directive out of it. */
function sourceOf(prompt: string, waiting: Received[]): Received[] {
  const [held] = waiting
    .filter(({ text }) => text !== '' && prompt.includes(text))
    .sort((a, b) => prompt.indexOf(a.text) - prompt.indexOf(b.text) || b.text.length - a.text.length);
  const [firstLine = ''] = prompt.split('\n', 1);
  const shortened = waiting.find(({ text }) => text.startsWith('/') && firstLine !== '' && text.includes(firstLine));
  const message = held ?? shortened ?? (waiting.length === 1 ? waiting[0] : undefined);
  return message ? [message] : [];
}
