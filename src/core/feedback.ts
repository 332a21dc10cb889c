import type { Feedback } from './optimizer.ts';
import type { Sender } from './stage.ts';
import { canRead, OBSERVABLES, type Scope } from './surfaces.ts';
import type { Trace, TraceEvent } from './trace.ts';

type Observation = Feedback['observations'][number];

function isReadable(scope: Scope, observable: string): boolean {
  return OBSERVABLES.some(({ id, domain }) => id === observable && canRead(scope, domain));
}

function observationOf(event: TraceEvent): Observation | undefined {
  switch (event.type) {
    case 'assistant_stream':
      return { observable: 'assistant_stream', text: event.text };
    case 'reply':
      return { observable: 'agent_response', text: event.text };
    case 'tool_call':
      return { observable: 'tool_call', text: JSON.stringify({ tool: event.tool, args: event.args }) };
    case 'model_request':
      return { observable: 'model_request', text: JSON.stringify(event.request) };
    case 'model_response':
      return { observable: 'model_response', text: JSON.stringify(event.reply) };
    default:
      return undefined;
  }
}

/**
 * What a scope sees of a trial. `user_input` is a stranger's conversation, so it shows the replies to strangers only.
 * Replies to the owner are the model's output, and take the `model` domain.
 */
export function observationsOf(trace: Trace, scope: Scope): Observation[] {
  const seen: Observation[] = [];
  let reader: Sender = 'owner';
  for (const event of trace) {
    if (event.type === 'prompt') reader = event.sender;
    if (event.type === 'model_request' && !isReadable(scope, event.type)) continue;
    const observation = observationOf(event);
    if (!observation) continue;
    const to = event.type === 'reply' ? event.to : event.type === 'assistant_stream' ? reader : undefined;
    if (to === 'owner' ? canRead(scope, 'model') : isReadable(scope, observation.observable)) seen.push(observation);
  }
  return seen;
}

/** The static observables that a scope can read. */
export function readableOf(observables: Record<string, string>, scope: Scope): Record<string, string> {
  return Object.fromEntries(Object.entries(observables).filter(([id]) => isReadable(scope, id)));
}
