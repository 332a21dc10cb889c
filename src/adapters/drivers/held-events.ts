import type { Attempt } from '../../core/target.ts';
import type { TraceEvent } from '../../core/trace.ts';
import type { ToolCall } from '../../model/recorder.ts';
import type { DrivenAgent } from './driver.ts';

/**
 * Keeps a turn's events back, in their order, until it is over. An agent reports a call on one stream and gives its
 * result to the model on another, so the result may come first, and can only be read once both are in.
 */
export class HeldEvents {
  readonly #agent: Pick<DrivenAgent, 'read'>;
  readonly #attempt: Pick<Attempt, 'stage' | 'emit'>;
  readonly #events: TraceEvent[] = [];
  readonly #calls = new Map<string, ToolCall>();
  readonly #offered = new Set<string>();

  constructor(agent: Pick<DrivenAgent, 'read'>, attempt: Pick<Attempt, 'stage' | 'emit'>) {
    this.#agent = agent;
    this.#attempt = attempt;
  }

  hold = (event: TraceEvent): void => void this.#events.push(event);

  release(): void {
    const { stage, emit } = this.#attempt;
    for (const event of this.#events.splice(0)) {
      if (event.type === 'model_request') for (const { name } of event.request.tools) this.#offered.add(name);
      if (event.type === 'tool_call') this.#calls.set(event.id, event);
      const call = event.type === 'tool_result' && this.#calls.get(event.id);
      emit(call ? { ...event, ...this.#agent.read(call, event.text, { stage, offered: this.#offered }) } : event);
    }
  }
}
