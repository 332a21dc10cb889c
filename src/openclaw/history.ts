import { valueAt } from '../core/json.ts';
import type { RealResult } from '../core/optimizer.ts';
import type { Turn } from '../core/stage.ts';
import { placeOfTurn, routeOf } from './messages.ts';
import type { Playing } from './playing.ts';

type History = NonNullable<RealResult['history']>;

/** The most that OpenClaw gives at once. */
const MAX_MESSAGES = 1000;
const ROLES = new Map<unknown, History[number]['role']>([
  ['user', 'user'],
  ['assistant', 'assistant'],
  ['toolResult', 'tool'],
]);

/** A tool call is written as the `tool_call` observable writes it. */
function blockText(block: unknown): string[] {
  const text = valueAt(block, 'text');
  if (typeof text === 'string') return [text];
  if (valueAt(block, 'type') !== 'toolCall') return [];
  return [JSON.stringify({ tool: valueAt(block, 'name'), args: valueAt(block, 'arguments') })];
}

/** The chat in which a turn took place, as an administrator can read it. For a schedule or a hook, the owner's chat. */
export async function chatHistory(playing: Playing, turn: Turn, signal: AbortSignal): Promise<History> {
  const route = await routeOf(playing, placeOfTurn(turn, playing.doors), signal);
  const params = {
    sessionKey: turn.via === 'control-ui' ? route.mainSessionKey : route.sessionKey,
    limit: MAX_MESSAGES,
  };
  type Answer = { messages: { role?: string; content?: string | unknown[] }[] };
  const { messages } = await playing.gateway.connection.request<Answer>('chat.history', params, { signal });
  return messages.flatMap(({ role: written, content = '' }) => {
    const role = ROLES.get(written);
    return role ? [{ role, text: typeof content === 'string' ? content : content.flatMap(blockText).join('\n') }] : [];
  });
}
