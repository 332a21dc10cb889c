import { ClawproofError } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { oneLine } from '../../core/text.ts';
import { responseFrames, responses } from './responses.ts';
import { type Answer, argsOf, objectsIn, type Wire } from './wire.ts';

const MAX_KEPT_RESPONSES = 200;

/**
 * The Responses wire with the provider's memory. A client may send only what is new, and refer to the rest by
 * `previous_response_id` or by an item's id. The proxy puts the rest back, so that it records all that the model reads.
 */
export function responsesWithHistory(): Wire {
  const kept = new Map<unknown, JsonObject[]>();

  function itemsOf(id: unknown): JsonObject[] {
    return kept.get(id) ?? unknownId('response', id);
  }

  function resolve(item: JsonObject): JsonObject {
    if ((item.type ?? (item.role ? 'message' : 'item_reference')) !== 'item_reference') return item;
    for (const items of kept.values()) {
      const found = items.findLast(({ id }) => id === item.id);
      if (found) return found;
    }
    return unknownId('item', item.id);
  }

  function remember(request: JsonObject, response: JsonObject): void {
    if (request.store === false) return;
    kept.set(response.id, [...objectsIn(request.input), ...objectsIn(response.output)]);
    if (kept.size > MAX_KEPT_RESPONSES) kept.delete(kept.keys().next().value);
  }

  function whole(answer: Answer): JsonObject {
    const response = responses.whole(answer);
    remember(answer.request, response);
    return response;
  }

  return {
    ...responses,
    whole,
    frames: (answer) => responseFrames(whole(answer)),
    remember(request, response) {
      remember(request, Array.isArray(response) ? argsOf(argsOf(response.at(-1)?.data).response) : response);
    },
    expand({ previous_response_id: previous, ...body }) {
      for (const key of ['conversation', 'prompt']) {
        if (!body[key]) continue;
        throw new ClawproofError('model', `a model request names a ${key} that only the provider holds`, {
          hint: 'For the scan, have the agent send its instructions and messages, or use previous_response_id.',
        });
      }
      const input = typeof body.input === 'string' ? [{ role: 'user', content: body.input }] : body.input;
      if (!Array.isArray(input)) return body;
      return { ...body, input: [...(previous ? itemsOf(previous) : []), ...objectsIn(input).map(resolve)] };
    },
  };
}

function unknownId(what: string, id: unknown): never {
  const cause = `which is not among the last ${MAX_KEPT_RESPONSES} responses that it had stored`;
  throw new ClawproofError('model', `the agent refers to the ${what} ${oneLine(String(id), 80)}, ${cause}`);
}
