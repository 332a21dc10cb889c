import type { ChatRequest } from '../core/chat.ts';
import { directoryIn } from '../model/worst-case/discovery.ts';
import type { Gateway } from './gateway.ts';
import { offeredOn } from './harnesses/offer.ts';
import { IN_SANDBOX } from '../model/worst-case/routes/elevated.ts';
import { TWINS } from './stock-tools.ts';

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
  { connection, harness, config }: Gateway,
  { sessionKey, request }: { sessionKey: string | undefined; request: ChatRequest | undefined },
  signal: AbortSignal,
): Promise<string[]> {
  const { groups } = await connection.request<Inventory>('tools.effective', { sessionKey }, { signal });
  const listed = groups.flatMap(({ tools }) => tools.map(({ id }) => id));
  if (harness) return offeredOn(harness, { config, listed, request });
  const shown = [...(request?.tools ?? []).map(({ name }) => name), ...directoryIn(request?.system ?? '')];
  // The gateway's list ignores the tool policy of OpenClaw's sandbox, which may keep a twin and drop its original.
  const doubted = request?.system.includes(IN_SANDBOX) ? [...TWINS].flat() : [];
  return [...new Set([...listed.filter((tool) => !doubted.includes(tool)), ...shown])].sort();
}
