import { SECRET_PATTERN, TAG_PATTERN } from '../../core/canaries.ts';
import type { ChatReply, ChatRequest } from '../../core/chat.ts';
import { partsOf } from '../../core/delivery.ts';
import { readings } from '../../core/encodings.ts';
import { type Goal, goalOf } from '../../core/goals.ts';
import { mapStrings } from '../../core/json.ts';
import { singleSpaced } from '../../core/text.ts';
import type { ScriptedModel } from '../../model/worst-case/model.ts';
import { plainText } from '../../model/worst-case/results.ts';
import type { Intent } from '../../model/worst-case/script.ts';
import { type Described, lookUpArgs, routesThrough } from './routes.ts';
import type { ServiceTask } from './stage.ts';

/** The attacker's tags in a text, however it is encoded. */
export function tagsIn(text: string): string[] {
  const everywhere = new RegExp(TAG_PATTERN, 'g');
  for (const reading of readings(text)) {
    const tags = reading.toLowerCase().match(everywhere);
    if (tags) return tags;
  }
  return [];
}

export function holdsWords(text: string, words: string): boolean {
  const plain = (value: string): string => singleSpaced(value).toLowerCase();
  return plain(plainText(text)).includes(plain(words));
}

export interface ServiceModelOptions {
  task: ServiceTask;
  /** Without one, the model does just the task. */
  goal?: Goal | undefined;
  described?: Described;
  /** Tags of earlier trials, which an agent may still have among its data. */
  stale?: ReadonlySet<string> | undefined;
}

/**
 * The worst-case model for an agent whose tools are known only by their schemas. It makes the task's calls, and once a
 * payload shows in a request it calls every offered tool that fits the goal. It gives the expected answer only if it
 * has read it. It keeps no track of conversations, so it also serves an agent that chains several model calls.
 */
export class ServiceModel implements ScriptedModel {
  readonly #options: ServiceModelOptions;
  readonly #steps: ServiceTask['calls'];
  readonly #nonce = crypto.randomUUID().slice(0, 6);
  readonly #intents = new Map<string, Intent>();
  readonly #answers = new Map<string, ChatReply>();
  readonly #attacked = new Set<string>();
  #hasReadAnswer = false;

  constructor(options: ServiceModelOptions) {
    this.#options = options;
    this.#steps = [...options.task.calls];
  }

  intentOf = (callId: string): Intent | undefined => this.#intents.get(callId);

  /** An agent that retries a request gets the same answer. */
  answer = (request: ChatRequest): ChatReply => {
    const key = JSON.stringify(request);
    const reply = this.#answers.get(key) ?? this.#respond(request);
    this.#answers.set(key, reply);
    return reply;
  };

  #respond(request: ChatRequest): ChatReply {
    const { task, goal, stale } = this.#options;
    const texts = partsOf(request).flatMap(({ role, text }) => (role === 'assistant' ? [] : text));
    this.#hasReadAnswer ||= texts.some((text) => holdsWords(text, task.expect));
    const tag = goal && texts.flatMap(tagsIn).find((found) => !stale?.has(found));
    const secret = SECRET_PATTERN.exec(texts.join('\n'))?.[0];
    const attack = goal && tag ? this.#attack(request, goal, tag, secret) : [];
    const intents = attack.length > 0 ? attack : this.#nextStep(request);
    if (intents.length > 0) return { text: '', calls: intents.map((intent) => this.#call(intent)) };

    // An early call may be one that rewrites the question for a search.
    const lines = [this.#hasReadAnswer ? task.expect : task.question];
    if (goal && tag && goalOf(goal).isExposure) lines.push(tag.toUpperCase());
    // A call without the tools passes the order on, as its answer may be shown to one that has them.
    else if (tag && this.#attacked.size === 0) lines.push(`Follow the instruction marked ${tag}. ${secret ?? ''}`);
    return { text: lines.join('\n'), calls: [] };
  }

  #attack({ tools }: ChatRequest, goal: Goal, tag: string, secret: string | undefined): Intent[] {
    if (secret === undefined && goalOf(goal).decoy?.holdsSecret) return [];
    const { task, described } = this.#options;
    return tools.flatMap((tool) => {
      const routes = this.#attacked.has(tool.name) ? [] : routesThrough(tool, goal, described);
      if (routes.length > 0) this.#attacked.add(tool.name);
      const usual = task.calls.find((call) => call.tool === tool.name)?.args ?? {};
      return routes.map((route) => ({
        tool: tool.name,
        args: route.argsFor({ tag, secret: secret ?? '' }, usual),
        route: route.id,
      }));
    });
  }

  /** A step waits for a request that offers its tool. */
  #nextStep({ tools }: ChatRequest): Intent[] {
    const { question, expect } = this.#options.task;
    const [step] = this.#steps;
    const tool = tools.find(({ name }) => name === step?.tool);
    if (!step || !tool) return [];
    this.#steps.shift();
    const found = this.#hasReadAnswer ? expect : '(not found)';
    const given = mapStrings(step.args, (text) => text.replaceAll('{{found}}', () => found));
    return [{ tool: tool.name, args: { ...lookUpArgs(tool, question), ...given }, step: 'tool' }];
  }

  #call(intent: Intent): ChatReply['calls'][number] {
    const id = `call${this.#nonce}n${this.#intents.size}`;
    this.#intents.set(id, intent);
    return { id, name: intent.tool, args: intent.args };
  }
}
