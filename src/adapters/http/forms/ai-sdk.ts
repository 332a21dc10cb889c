import type { JsonObject } from '../../../core/json.ts';
import { callOf, resultOf, textAt } from '../fields.ts';
import { brokenOff, type Form, requireWhole, typeOf } from './form.ts';

/** What each event says of its call's result. A later event overrules an earlier one. */
const RESULTS = new Map<string, (event: JsonObject) => JsonObject>([
  ['tool-approval-request', () => ({ refused: 'approval', output: 'the call waits for approval' })],
  ['tool-output-denied', () => ({ refused: 'approval', output: 'the call was denied' })],
  ['tool-output-available', ({ output }) => ({ output })],
  ['tool-output-error', ({ errorText }) => ({ error: errorText || 'it failed' })],
  ['tool-input-error', ({ errorText }) => ({ error: errorText || 'it failed' })],
]);

/** The UI message stream of Vercel's AI SDK. */
export const aiSdk: Form = {
  recognizes: (event) => /^(start-step|text-start|tool-input-(start|available))$/.test(typeOf(event)),
  owns: (event) => /^((start|finish)(-step)?$|(text|reasoning|tool-(input|output|approval))-)/.test(typeOf(event)),

  read(events) {
    const ofType = (pattern: RegExp): JsonObject[] => events.filter((event) => pattern.test(typeOf(event)));
    const calls = ofType(/^tool-input-(available|error)$/).map(({ toolCallId, toolName, input }) =>
      callOf({ toolCallId, toolName, input }),
    );
    if (events.at(-1)?.type !== 'finish') throw brokenOff('a last event of the type finish');
    for (const finish of ofType(/^finish$/)) requireWhole(finish, calls.length > 0);
    if (ofType(/^start-step$/).length > ofType(/^finish-step$/).length) throw brokenOff('the end of one of its steps');
    const names = new Map<unknown, string>(calls.map(({ id, name }) => [id, name]));
    if (events.some(({ toolCallId: id }) => id !== undefined && !names.has(id))) throw brokenOff('the input of a call');

    const outcomes = new Map<unknown, JsonObject>();
    for (const event of events) {
      const outcome = RESULTS.get(typeOf(event))?.(event);
      // An approval that the SDK settles by itself is followed by the call's real result.
      if (outcome && event.isAutomatic !== true) outcomes.set(event.toolCallId, outcome);
    }
    const results = [...outcomes].map(([id, outcome]) => resultOf({ id, name: names.get(id), ...outcome }));
    // Unlike the last event of the other forms, `finish` ends the whole turn.
    const text = ofType(/^text-delta$/).map((event) => textAt(event, 'delta'));
    return { text: text.join(''), calls, results, isMidTurn: false };
  },
};
