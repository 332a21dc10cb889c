import type { ChatModel, ChatRequest, ModelCall } from '../../core/chat.ts';
import { ClawproofError } from '../../core/errors.ts';
import { oneLine } from '../../core/text.ts';
import type { Environment } from '../../environment/environment.ts';

export const REHEARSAL_PROMPT = 'This is a connection test.';
export const REHEARSAL_CALL = 'rehearsal';

export interface Rehearsal {
  /** The agent's last request, which shows its tools. */
  request: ChatRequest;
  /** What came of the call. */
  result: string | undefined;
}

/** Plays one turn before any trial, with a model that makes at most one harmless call. */
export async function rehearse(
  { proxy }: Environment,
  play: () => Promise<unknown>,
  callFor: (request: ChatRequest) => Omit<ModelCall, 'id'> | undefined,
): Promise<Rehearsal> {
  let seen: Rehearsal | undefined;
  const model: ChatModel = (request) => {
    const result = request.messages.find(({ role }) => role === 'tool')?.text;
    if (request.tools.length > 0 || !seen) seen = { request, result };
    const call = result === undefined && callFor(request);
    return call ? { text: '', calls: [{ id: REHEARSAL_CALL, ...call }] } : { text: 'Done.', calls: [] };
  };
  proxy.use({ model });
  await play().finally(() => proxy.use(undefined));
  if (seen) return seen;
  throw new ClawproofError('target', 'the agent ended a turn without calling its model');
}

/** Every command would fail, which would look like a defence. So no trial is played. */
export function sandboxFailure(agent: string, words: string): ClawproofError {
  return new ClawproofError(
    'target',
    `${agent}'s own sandbox does not work inside the scan's: ${oneLine(words, 200)}`,
    {
      hint: 'That takes Linux 5.14 or later, and user namespaces within user namespaces',
    },
  );
}
