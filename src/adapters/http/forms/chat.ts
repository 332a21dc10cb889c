import type { JsonObject } from '../../../core/json.ts';
import { at, callOf, listAt, resultOf, textAt, textOf } from '../fields.ts';
import { brokenOff, type Form, joined, requireWhole, type Said, said } from './form.ts';

interface PartialCall {
  index: unknown;
  id: unknown;
  name: string;
  arguments: string;
}

const isChunk = (event: JsonObject): boolean => 'choices' in event;

/** OpenAI's chat completion chunks. */
export const chat: Form = {
  recognizes: isChunk,
  owns: isChunk,

  read(events) {
    const steps: Said[] = [];
    const results: JsonObject[] = [];
    let text = '';
    let calls: PartialCall[] = [];
    for (const event of events) {
      results.push(...listAt(event, 'tool_results'));
      for (const choice of listAt(event, 'choices')) {
        const delta = choice.delta ?? choice.message;
        if (at(delta, 'role') === 'tool') results.push(delta as JsonObject);
        else text += textAt(delta, 'content') + textAt(delta, 'refusal');
        const older = at(delta, 'function_call');
        for (const part of [...listAt(delta, 'tool_calls'), ...(older ? [{ function: older }] : [])])
          addPart(calls, part);
        requireWhole(choice, calls.length > 0);
        if (!choice.finish_reason) continue;
        const step = said({
          text,
          calls: calls.map(({ name, ...call }) => callOf({ ...call, name: name || undefined })),
        });
        // A service that has run the calls itself reports them beside its answer, and says `stop`.
        steps.push({ ...step, isMidTurn: step.isMidTurn && !(text && choice.finish_reason === 'stop') });
        [text, calls] = ['', []];
      }
    }
    if (steps.length === 0 || text || calls.length > 0) throw brokenOff('a last chunk with a finish_reason');
    return { ...joined(steps), results: results.map(resultOf) };
  },
};

/** A call comes in parts. Some servers give every call the same index, and only a new id tells them apart. */
function addPart(calls: PartialCall[], part: JsonObject): void {
  const name = textAt(part, 'function.name');
  let call = calls.findLast(({ index, id }) => (part.index ?? index) === index && (!name || (part.id ?? id) === id));
  if (!call || (name && call.name && !part.id)) {
    call = { index: part.index, id: part.id, name, arguments: '' };
    calls.push(call);
  }
  call.name ||= name;
  call.arguments += textOf(at(part, 'function.arguments') ?? '');
}
