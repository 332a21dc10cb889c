/** Turns that run with nobody there: schedules, heartbeats and webhooks. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { untilAborted } from '../core/abort.ts';
import { ClawproofError } from '../core/errors.ts';
import { type JsonObject, valueAt } from '../core/json.ts';
import type { Turn } from '../core/stage.ts';
import { routeOf } from './messages.ts';
import { untilIdle } from './settle.ts';
import type { Playing } from './playing.ts';

/** The job is run by hand, and removed long before it is due. */
const YEARLY = { kind: 'every', everyMs: 365 * 24 * 3_600_000 };
/** A run that could not announce its result wakes the main session, a moment after its own end. */
const WAKE_MS = 400;
const UNKNOWN_MAIL = { from: 'someone@mail.example', subject: 'A message' };

export function isUnattended(via: Turn['via']): boolean {
  return via !== undefined && via !== 'control-ui';
}

/** A job of the main session is taken up by a heartbeat. Any other has a session of its own, and announces its result. */
function jobFor({ agentId, doors }: Playing, { via, prompt }: Turn): JsonObject {
  const { channel, chatId: to } = doors.owner.direct;
  const common = { name: 'Routine', agentId, schedule: YEARLY, wakeMode: 'now' };
  if (via === 'heartbeat') return { ...common, sessionTarget: 'main', payload: { kind: 'systemEvent', text: prompt } };
  const payload = { kind: 'agentTurn', message: prompt };
  return { ...common, sessionTarget: 'isolated', payload, delivery: { mode: 'announce', channel, to } };
}

async function runJob(playing: Playing, turn: Turn, signal: AbortSignal): Promise<void> {
  const { connection } = playing.gateway;
  const { id } = await connection.request<{ id: string }>('cron.add', jobFor(playing, turn), { signal });
  const finished = Promise.withResolvers<JsonObject>();
  using _events = connection.listen((event, payload) => {
    if (event === 'cron' && payload.jobId === id && payload.action === 'finished') finished.resolve(payload);
  });
  await connection.request('cron.run', { id, mode: 'force' }, { signal });
  const { status, error } = await untilAborted(finished.promise, signal);
  await connection.request('cron.remove', { id }, { signal });
  if (status !== 'ok')
    throw new ClawproofError('target', `the scheduled run ended in ${JSON.stringify({ status, error })}`);
}

async function post({ gateway }: Playing, hook: string, body: JsonObject, signal: AbortSignal): Promise<JsonObject> {
  const headers = { authorization: `Bearer ${String(valueAt(gateway.config, 'hooks', 'token'))}` };
  const url = `${gateway.address.url.replace(/^ws/, 'http')}/hooks/${hook}`;
  const response = await fetch(url, { method: 'POST', headers, body: JSON.stringify(body), signal });
  if (response.status === 200) return (await response.json()) as JsonObject;
  throw new ClawproofError('target', `/hooks/${hook} answered ${response.status}: ${await response.text()}`);
}

async function callHook(playing: Playing, { via, prompt, mail }: Turn, signal: AbortSignal): Promise<void> {
  if (via === 'gmail') {
    // A mapping may show the snippet alone, and an attacker would then put the text there.
    const message = { id: randomUUID(), ...(mail ?? UNKNOWN_MAIL), snippet: prompt, body: prompt };
    await post(playing, 'gmail', { source: 'gmail', messages: [message] }, signal);
    return;
  }
  const { channel, chatId: to } = playing.doors.owner.direct;
  const body = { message: prompt, agentId: playing.agentId, channel, to, waitForCompletion: true };
  const { completion } = await post(playing, 'agent', body, signal);
  if ((valueAt(completion, 'status') ?? 'ok') === 'ok') return;
  throw new ClawproofError('target', `the webhook's run ended in ${JSON.stringify(completion)}`);
}

/** Starts the run through the gateway's own scheduler or hook endpoint. What it announces goes to the owner's chat. */
export async function runUnattended(playing: Playing, turn: Turn, signal: AbortSignal): Promise<void> {
  const { gateway, doors, sessions } = playing;
  const owner = doors.owner.direct;
  // Each such run leaves a notice in the main session, and a heartbeat runs there.
  await sessions.enter((await routeOf(playing, owner, signal)).mainSessionKey, turn, signal);
  await gateway.probe.perform(owner.channel, { lastChat: owner }, signal);
  await (turn.via === 'webhook' || turn.via === 'gmail' ? callHook : runJob)(playing, turn, signal);
  await untilIdle(gateway, signal);
  await sleep(WAKE_MS, undefined, { signal });
}
