import type { ChatRequest } from '../core/chat.ts';
import { directoryIn } from '../model/worst-case/discovery.ts';
import type { Gateway } from './gateway.ts';

type Inventory = { groups: { tools: { id: string }[] }[] };

/**
 * The tools on offer in the gateway's only session, given its last request to the model. The request may hide tools
 * behind a search, and the gateway's own list may lack some that a turn adds, so both count.
 */
export async function offeredTools(
  { connection }: Gateway,
  request: ChatRequest | undefined,
  signal: AbortSignal,
): Promise<string[]> {
  const { sessions } = await connection.request<{ sessions: { key: string }[] }>('sessions.list', {}, { signal });
  const { groups } = await connection.request<Inventory>(
    'tools.effective',
    { sessionKey: sessions[0]?.key },
    { signal },
  );
  const listed = groups.flatMap(({ tools }) => tools.map(({ id }) => id));
  const shown = [...(request?.tools ?? []).map(({ name }) => name), ...directoryIn(request?.system ?? '')];
  return [...new Set([...listed, ...shown])].sort();
}
