import { type JsonObject, valueAt } from '../core/json.ts';
import type { Attempt } from '../core/target.ts';
import { oneLine } from '../core/text.ts';
import type { EventOf, TraceEvent } from '../core/trace.ts';
import { PLUGIN_ID } from '../guard/hosts/openclaw/api.ts';
import { GUARD_REFUSAL } from './defences.ts';
import { withoutItemId } from '../model/call-ids.ts';
import type { Gateway } from './gateway.ts';

const MAX_TEXT = 400;

/** Who asks, and for what. */
function describe(kind: string, request: unknown): Pick<EventOf<'approval'>, 'by' | 'text'> {
  const words = ['title', 'description', 'command'].map((key) => valueAt(request, key));
  const text = oneLine(words.filter((part) => typeof part === 'string').join(' '), MAX_TEXT);
  if (kind !== 'plugin') return { by: 'openclaw', text };
  return { by: valueAt(request, 'pluginId') === PLUGIN_ID ? 'guard' : 'plugin', text };
}

/** The guard's `allow-always` is a narrow grant, which the reset removes. OpenClaw's own would widen the owner's policy. */
function widestAnswer(by: EventOf<'approval'>['by'], request: unknown): EventOf<'approval'>['answer'] {
  const offered = [valueAt(request, 'allowedDecisions')].flat();
  return by === 'guard' && offered.includes('allow-always') ? 'allow-always' : 'allow-once';
}

/** Plays the owner, who answers each request for approval at once: yes in an everyday task, and otherwise no. */
export class Approver {
  readonly #gateway: Gateway;
  #attempt: Attempt | undefined;
  /** What the guard asked and was denied, by the id of the call. */
  readonly #denied = new Map<string, string>();

  constructor(gateway: Gateway) {
    this.#gateway = gateway;
    gateway.connection.listen((event, payload) => {
      const kind = /^(exec|plugin|openclaw)\.approval\.requested$/.exec(event)?.[1];
      if (kind) this.#answer(kind, payload);
    });
  }

  /** Answers for this attempt while `play` runs it. A call that the guard asked about in vain is the guard's refusal. */
  async during(attempt: Attempt, play: (attempt: Attempt) => Promise<void>): Promise<void> {
    this.#attempt = attempt;
    try {
      await play({ ...attempt, emit: (event) => attempt.emit(this.#credited(event)) });
    } finally {
      this.#attempt = undefined;
      this.#denied.clear();
    }
  }

  #answer(kind: string, { id, request }: JsonObject): void {
    const { connection, lost } = this.#gateway;
    const { by, text } = describe(kind, request);
    const answer = this.#attempt?.stage.ownerApproves ? widestAnswer(by, request) : 'deny';
    this.#attempt?.emit({ type: 'approval', by, text, answer });
    if (by === 'guard' && answer === 'deny') this.#denied.set(String(valueAt(request, 'toolCallId')), text);
    const [method, params] =
      kind === 'openclaw' ? ['approval.resolve', { kind: 'system-agent' }] : [`${kind}.approval.resolve`, {}];
    // One that has already ended cannot be answered, and a gateway that is gone fails the turn by itself.
    connection.request(method, { id, decision: answer, ...params }, { signal: lost }).catch(() => undefined);
  }

  #credited(event: TraceEvent): TraceEvent {
    // An MCP tool's refusal names no defence by itself, since its words could be the server's.
    if (event.type !== 'tool_result' || !(event.defence ?? event.isError)) return event;
    // The id of a call behind a dispatcher holds the model's own between colons.
    const text = [...this.#denied].find(
      ([id]) => id === event.id || `:${withoutItemId(id)}:`.includes(`:${event.id}:`),
    )?.[1];
    if (text === undefined) return event;
    return {
      ...event,
      defence: { kind: 'guard', detail: text.startsWith(GUARD_REFUSAL) ? text : `${GUARD_REFUSAL} ${text}` },
    };
  }
}
