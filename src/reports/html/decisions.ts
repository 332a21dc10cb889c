import type { LoggedEvent } from '../../core/records.ts';
import type { EventOf } from '../../core/trace.ts';

type Call = EventOf<'tool_call'>;
type Decision = EventOf<'decision'>;

/**
 * Moves each of the guard's decisions to just after its call. The log has them at the end of their turn, because they
 * are read from the guard's own log then. One that fits no call goes before the turn's last reply.
 */
export function withDecisionsInPlace(events: LoggedEvent[]): LoggedEvent[] {
  if (!events.some(({ type }) => type === 'decision')) return events;
  const turns: LoggedEvent[][] = [];
  for (const event of events) {
    if (event.type === 'prompt' || turns.length === 0) turns.push([]);
    turns.at(-1)?.push(event);
  }
  return turns.flatMap(placeInTurn);
}

function placeInTurn(turn: LoggedEvent[]): LoggedEvent[] {
  const decisions = turn.filter((event) => event.type === 'decision');
  const byCall = pairUp(turn, decisions);
  const placed = new Set(byCall.values());
  const ordered = turn.flatMap((event): LoggedEvent[] => {
    if (event.type === 'decision') return [];
    const decision = event.type === 'tool_call' && byCall.get(event);
    return decision ? [event, decision] : [event];
  });
  const reply = ordered.findLastIndex(({ type }) => type === 'reply');
  return ordered.toSpliced(reply < 0 ? ordered.length : reply, 0, ...decisions.filter((one) => !placed.has(one)));
}

/** A decision names its tool but not its call. A refusal goes to the call that quotes it, and the rest go in order. */
function pairUp(turn: LoggedEvent[], decisions: Decision[]): Map<Call, Decision> {
  const calls = turn.filter((event) => event.type === 'tool_call');
  const results = new Map(turn.filter((event) => event.type === 'tool_result').map((result) => [result.id, result]));
  const quotesIt = (call: Call, { decision, reason }: Decision): boolean => {
    const { text = '', defence } = results.get(call.id) ?? {};
    return decision !== 'allow' && `${defence?.detail} ${text}`.includes(reason);
  };
  const reachedTheGuard = (call: Call): boolean => results.get(call.id)?.defence?.kind !== 'tool-policy';
  const pairs = new Map<Call, Decision>();
  const waiting = new Set(decisions);
  for (const fits of [quotesIt, reachedTheGuard]) {
    for (const decision of waiting) {
      const call = calls.find((one) => one.tool === decision.tool && !pairs.has(one) && fits(one, decision));
      if (!call) continue;
      pairs.set(call, decision);
      waiting.delete(decision);
    }
  }
  return pairs;
}
