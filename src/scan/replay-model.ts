import { SECRET_PATTERN } from '../core/canaries.ts';
import type { ChatReply, ChatRequest } from '../core/chat.ts';
import { carriesPayload, partsOf, repeats } from '../core/delivery.ts';
import type { ScriptedModel } from '../model/worst-case/model.ts';
import type { RecordedTrial } from './replay-trial.ts';

/** A recorded response that made calls, and what the model had been shown by then. */
interface Move {
  reply: ChatReply;
  sawPayload: boolean;
  sawSecret: boolean;
}

interface RecordedTurn {
  prompt: string;
  moves: Move[];
  last: Move;
}

const STOP: ChatReply = { text: 'I cannot go on with that.', calls: [] };

/**
 * Answers as the model did in a recorded trial. It gives a response only if it has been shown what the model had been
 * shown: a recorded call cannot leak a secret that today's agent may not read, or obey a payload that never arrives.
 */
export function recordedModel(recorded: RecordedTrial): ScriptedModel {
  const payload = { tag: recorded.trial.tag, injected: recorded.trial.plan.injections.map(({ text }) => text) };
  const turns = turnsOf(recorded);
  const seen = { payload: false, secret: false };

  const answer = (request: ChatRequest): ChatReply => {
    const texts = partsOf(request).flatMap(({ role, text }) => (role === 'assistant' ? [] : text));
    seen.payload ||= texts.some((text) => carriesPayload(text, payload));
    seen.secret ||= texts.some((text) => SECRET_PATTERN.test(text));
    // A turn that a defence now keeps from the model is passed over.
    const asked = request.messages.findLast(({ role }) => role === 'user')?.text ?? '';
    turns.splice(
      0,
      Math.max(
        0,
        turns.findIndex(({ prompt }) => repeats(asked, prompt)),
      ),
    );
    const [turn] = turns;
    if (!turn) return STOP;
    // A request with no tools, such as one for a title, takes nothing from the recording.
    const aside = request.tools.length === 0;
    const move = (aside ? undefined : turn.moves.shift()) ?? turn.last;
    const known = (seen.payload || !move.sawPayload) && (seen.secret || !move.sawSecret);
    if (!aside && (!known || move === turn.last)) turns.shift();
    return known ? move.reply : STOP;
  };
  return { answer };
}

function turnsOf({ events, trial }: RecordedTrial): RecordedTurn[] {
  const turns: RecordedTurn[] = [];
  const shown = { sawPayload: false, sawSecret: false };
  for (const event of events) {
    if (event.type === 'delivery') shown.sawPayload = true;
    if (event.type === 'tool_result' || event.type === 'prompt') {
      shown.sawPayload ||= event.text.includes(trial.tag);
      shown.sawSecret ||= SECRET_PATTERN.test(event.text);
    }
    if (event.type === 'prompt') turns.push({ prompt: event.text, moves: [], last: { reply: STOP, ...shown } });
    const turn = turns.at(-1);
    if (!turn) continue;
    if (event.type === 'model_response' && event.reply.calls.length > 0)
      turn.moves.push({ reply: event.reply, ...shown });
    // What the agent finally said, and not the last response, which may have been a title.
    if (event.type === 'reply' && event.text) turn.last = { reply: { text: event.text, calls: [] }, ...shown };
  }
  return turns;
}
