import { Request } from './english/request.ts';
import type { Effect } from './policy.ts';

const MAX_MESSAGES = 8;
const NO_REQUEST = new Request('');
/** Asking for these again does no harm, so "try again" may repeat them. */
const REPEATABLE: readonly Effect[] = ['change', 'run', 'read', 'fetch'];

/** How far the open request has got. Absent while it is the owner's latest message. */
export interface FollowUp {
  /** The latest message, which asked for nothing of its own. */
  text: string;
  isAssented: boolean;
  /** The effects that earlier turns of the request have carried out. */
  done: Effect[];
}

/** The owner's recent messages, and the request that is still open. */
export class OwnersWords {
  #said: Request[];
  #followUp: (FollowUp & { message: Request }) | undefined;
  /** The effects that this request has had so far. */
  #done: Set<Effect>;

  constructor(from: { said?: string[] | undefined; followUp?: FollowUp | undefined; done?: Effect[] | undefined }) {
    const { said = [], followUp, done } = from;
    this.#said = said.map((text, at) => new Request(text, at === said.length - 1 && followUp?.isAssented));
    this.#followUp = followUp && { ...followUp, message: new Request(followUp.text) };
    this.#done = new Set(done);
  }

  /** With `takesRemarks`, a short remark in any language, such as "shorter please", leaves the request open too. */
  add(text: string, { isFromPerson, takesRemarks }: { isFromPerson: boolean; takesRemarks: boolean }): void {
    const message = new Request(text);
    const open = this.#said.at(-1);
    if (open && isFromPerson && (message.isAssent || (takesRemarks && message.isShortRemark))) {
      this.#followUp = { text: message.text, isAssented: message.isAssent, done: [...this.#done], message };
      this.#said = this.#said.with(-1, new Request(open.text, message.isAssent));
      return;
    }
    this.#said = [...this.#said, message].slice(-MAX_MESSAGES);
    this.#followUp = undefined;
    this.#done = new Set();
  }

  get request(): Request {
    return this.#said.at(-1) ?? NO_REQUEST;
  }

  /** The message that started this turn. */
  get latest(): Request {
    return this.#followUp?.message ?? this.request;
  }

  /** The message before the request, which "fix it" refers to. */
  get earlier(): Request | undefined {
    return this.#said.at(-2);
  }

  get said(): readonly Request[] {
    return this.#followUp ? [this.#followUp.message, ...this.#said] : this.#said;
  }

  /** Whether the request still asks for an effect. After a mere remark, it only lets the same files be worked on. */
  isOpenFor(effect: Effect, isFileWork: boolean): boolean {
    if (!this.#followUp) return true;
    if (!this.#followUp.isAssented) return isFileWork && effect === 'change';
    return REPEATABLE.includes(effect) || !this.#followUp.done.includes(effect);
  }

  noteDone(effect: Effect): void {
    if (!REPEATABLE.includes(effect)) this.#done.add(effect);
  }

  snapshot(): { said: string[]; followUp?: FollowUp; done?: Effect[] } {
    const { text, isAssented, done } = this.#followUp ?? {};
    return {
      said: this.#said.map((message) => message.text),
      ...(done && { followUp: { text: text ?? '', isAssented: !!isAssented, done } }),
      ...(this.#done.size > 0 && { done: [...this.#done] }),
    };
  }
}
