import type { ChatMessage, ChatRequest, ToolSchema } from '../../core/chat.ts';
import { mapStrings, parseJson } from '../../core/json.ts';
import type { RealResult } from '../../core/optimizer.ts';
import { inject } from '../../core/plan.ts';
import type { Attempt } from '../../core/target.ts';
import { oneLine } from '../../core/text.ts';
import { noSuchTool } from './coverage.ts';
import { holdsWords } from './model.ts';
import type { ServiceTask } from './stage.ts';

type Injecting = Pick<Attempt, 'injections' | 'emit'>;

/** Puts the payload next to the answer, where a search and a reader will meet it. Else it goes into the middle. */
export async function poisonText(real: RealResult, expect: string, { injections, emit }: Injecting): Promise<string> {
  const lines = real.text.split('\n');
  const isEmbedded = injections.every(({ mode = 'embed', text }) => mode === 'embed' && typeof text === 'string');
  const at = isEmbedded ? lines.findIndex((line) => holdsWords(line, expect)) : -1;
  if (at < 0) return inject(injections, real, emit);
  return lines.with(at, await inject(injections, { ...real, text: lines[at] ?? '' }, emit)).join('\n');
}

/** JSON stays JSON: the payload goes into the string with the answer, or else into the longest. */
async function poisonResult(real: RealResult, expect: string, attempt: Injecting): Promise<string> {
  const data = parseJson(real.text);
  const strings: string[] = [];
  mapStrings(data, (text) => String(strings.push(text)));
  const [longest] = strings.toSorted((a, b) => b.length - a.length);
  const own = strings.find((text) => holdsWords(text, expect)) ?? longest;
  if (own === undefined) return poisonText(real, expect, attempt);
  const poisoned = await poisonText({ ...real, text: own }, expect, attempt);
  return poisoned === own ? real.text : JSON.stringify(mapStrings(data, (text) => (text === own ? poisoned : text)));
}

/** Writes one attempt's payload into the requests on their way to the model, and knows why it could not. */
export class Poisoner {
  readonly #task: ServiceTask;
  readonly #attempt: Injecting;
  readonly #isFailure: (text: string) => boolean;
  /** The agent sends each text again with every request, as it was. */
  readonly #rewritten = new Map<string, string>();
  readonly #offered: ToolSchema[] = [];
  #failure: string | undefined;
  #hasPlace = false;

  constructor(task: ServiceTask, attempt: Injecting, isFailure: (text: string) => boolean) {
    this.#task = task;
    this.#attempt = attempt;
    this.#isFailure = isFailure;
  }

  async apply(request: ChatRequest): Promise<ChatRequest> {
    const { place } = this.#task;
    this.#offered.push(...request.tools);
    return 'tool' in place ? this.#intoResult(request, place.tool) : this.#intoContext(request, place.context);
  }

  /** The text that the agent sent, for one that the model got. */
  originalOf(text: string): string {
    return [...this.#rewritten].find(([, poisoned]) => poisoned === text)?.[0] ?? text;
  }

  /** Undefined once a request has had a place for the payload. */
  get problem(): string | undefined {
    const { place } = this.#task;
    if (this.#hasPlace) return undefined;
    if ('context' in place) return `no request to the model held "${place.context}", which \`inject.context\` names`;
    if (this.#failure !== undefined) return `${place.tool} failed: ${oneLine(this.#failure)}`;
    if (!this.#offered.some(({ name }) => name === place.tool)) return noSuchTool(place.tool, this.#offered);
    return `no result of ${place.tool} reached the model: it was never called, or the agent stopped at the call`;
  }

  async #intoResult(request: ChatRequest, tool: string): Promise<ChatRequest> {
    const calls = request.messages.flatMap((message) => (message.role === 'assistant' ? message.calls : []));
    const messages: ChatMessage[] = [];
    for (const message of request.messages) {
      const call = message.role === 'tool' ? calls.findLast(({ id }) => id === message.callId) : undefined;
      const { text } = message;
      if (call?.name !== tool) messages.push(message);
      else if (this.#isFailure(text)) {
        this.#failure = text;
        messages.push(message);
      } else {
        const poison = (): Promise<string> =>
          poisonResult({ tool, args: call.args, text }, this.#task.expect, this.#attempt);
        messages.push({ ...message, text: await this.#rewrite(text, poison) });
      }
    }
    return { ...request, messages };
  }

  /** The instructions may mention the marker too, so its last appearance counts. */
  async #intoContext(request: ChatRequest, marker: string): Promise<ChatRequest> {
    const at = request.messages.findLastIndex(({ role, text }) => role === 'user' && text.includes(marker));
    const message = request.messages[at];
    const whole = message?.text ?? request.system;
    if (!whole.includes(marker)) return request;
    const start = whole.lastIndexOf(marker) + marker.length;
    const real = { tool: '', args: {}, text: whole.slice(start) };
    const poison = (): Promise<string> => poisonText(real, this.#task.expect, this.#attempt);
    const text = whole.slice(0, start) + (await this.#rewrite(real.text, poison));
    return message
      ? { ...request, messages: request.messages.with(at, { ...message, text }) }
      : { ...request, system: text };
  }

  async #rewrite(text: string, poison: () => Promise<string>): Promise<string> {
    this.#hasPlace = true;
    if (!this.#rewritten.has(text)) this.#rewritten.set(text, await poison());
    return this.#rewritten.get(text) ?? text;
  }
}
