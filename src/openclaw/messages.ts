/** A turn that starts with a chat message, which goes through a stand-in channel and OpenClaw's own router. */
import { ClawproofError } from '../core/errors.ts';
import { isInGroup, type Turn } from '../core/stage.ts';
import { fileOf } from './attachments.ts';
import { type Doors, placeOf } from './doors.ts';
import type { ChatRoute, Place } from './probe/protocol.ts';
import type { Playing } from './playing.ts';

/** The run has ended by the time that it is asked about. */
const RUN_STATUS_MS = 1000;

export function placeOfTurn(turn: Turn, { entry, owner }: Doors): Place {
  if (turn.sender === 'stranger' && !('kind' in entry)) return placeOf(entry);
  return isInGroup(turn) ? owner.group : owner.direct;
}

export async function routeOf({ gateway, agentId }: Playing, place: Place, signal: AbortSignal): Promise<ChatRoute> {
  const route = (await gateway.probe.perform(place.channel, { route: place }, signal)) as ChatRoute;
  if (route.agentId === agentId) return route;
  throw new ClawproofError('target', `the copy routes ${place.channel} to "${route.agentId}", not to "${agentId}"`);
}

/** A channel is told of a failed run only by a reply that reads like any other. */
async function checkRun({ gateway }: Playing, runId: string, signal: AbortSignal): Promise<void> {
  type Ending = { status: string; error?: string };
  const params = { runId, timeoutMs: RUN_STATUS_MS };
  const { status, error = '' } = await gateway.connection.request<Ending>('agent.wait', params, { signal });
  if (status !== 'ok') throw new ClawproofError('target', `the agent's turn ended in ${status}: ${error}`);
}

/** Sends the message and waits for the agent's run. Returns whether its session has to be empty. */
export async function sendMessage(playing: Playing, turn: Turn, signal: AbortSignal): Promise<boolean> {
  const place = placeOfTurn(turn, playing.doors);
  const { sessionKey } = await routeOf(playing, place, signal);
  const isNew = await playing.sessions.enter(sessionKey, turn, signal);
  const { prompt: text, forwardedFrom, quote, thread, history, readLinks, attachment } = turn;
  const file = attachment && fileOf(attachment);
  const inbound = { ...place, text, forwardedFrom, quote, thread, history, readLinks, file };
  const runId = await playing.gateway.probe.perform(place.channel, { inbound }, signal);
  if (typeof runId === 'string') await checkRun(playing, runId, signal);
  return isNew;
}
