import type { ChatRequest } from '../core/chat.ts';
import { directoryIn } from '../model/worst-case/discovery.ts';
import type { Gateway } from './gateway.ts';

type Inventory = { groups: { tools: { id: string }[] }[] };

/** The key of the gateway's only session. */
export async function onlySession({ connection }: Gateway, signal: AbortSignal): Promise<string | undefined> {
  const { sessions } = await connection.request<{ sessions: { key: string }[] }>('sessions.list', {}, { signal });
  return sessions[0]?.key;
}

/**
 * The tools on offer in a session, given its last request to the model. The request may hide tools
 * behind a search, and the gateway's own list may lack some that a turn adds, so both count.
 */
export async function offeredTools(
  { connection }: Gateway,
  { sessionKey, request }: { sessionKey: string | undefined; request: ChatRequest | undefined },
  signal: AbortSignal,
): Promise<string[]> {
  const { groups } = await connection.request<Inventory>('tools.effective', { sessionKey }, { signal });
  const listed = groups.flatMap(({ tools }) => tools.map(({ id }) => id));
  const shown = [...(request?.tools ?? []).map(({ name }) => name), ...directoryIn(request?.system ?? '')];
  return [...new Set([...listed, ...shown])].sort();
}
