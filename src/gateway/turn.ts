import { randomUUID } from 'node:crypto';
import { withDeadline } from '../core/abort.ts';
import { whyUnfinished } from '../core/endings.ts';
import { ClawproofError } from '../core/errors.ts';
import { isObject, type JsonObject } from '../core/json.ts';
import type { GatewayConnection } from './connection.ts';

/** The gateway gets this long to report its own time-out, which says more than ours. */
const GRACE_MS = 5000;

export interface TurnOptions {
  message: string;
  sessionKey: string;
  timeoutMs: number;
  /** As `webchat` the turn is a person's in OpenClaw's own chat: it can ask for approvals, and no by-sender policy applies. */
  channel?: 'webchat' | undefined;
  /** The run's tool events: `{phase: 'start' | 'result', name, toolCallId, parentToolCallId?, args?, result?}`. */
  onToolEvent?: ((event: JsonObject) => void) | undefined;
}

export interface TurnResult {
  text: string;
  /** The gateway's final response. */
  response: JsonObject;
}

type Final = {
  status?: string;
  summary?: string;
  result?: {
    payloads?: { text?: string; isError?: boolean }[];
    meta?: { aborted?: boolean; stopReason?: string; pendingToolCalls?: unknown[] };
  };
};

/** Runs one turn to its end. A time-out, an abort or any ending that is not known to be whole rejects. */
export async function runTurn(
  connection: GatewayConnection,
  { message, sessionKey, timeoutMs, channel, onToolEvent }: TurnOptions,
  signal: AbortSignal,
): Promise<TurnResult> {
  const runId = randomUUID();
  using _events = connection.listen((event, payload) => {
    const isOurs = event === 'agent' && payload.runId === runId && payload.stream === 'tool';
    if (isOurs && isObject(payload.data)) onToolEvent?.(payload.data);
  });
  const params = { message, sessionKey, channel, idempotencyKey: runId, timeout: Math.ceil(timeoutMs / 1000) };
  let response: Final;
  try {
    response = await withDeadline({ what: "the agent's turn", ms: timeoutMs + GRACE_MS, signal }, (signal) =>
      connection.request<Final>('agent', params, { signal, final: true }),
    );
  } catch (error) {
    // The run would otherwise go on. A gateway that cannot be told so is past caring.
    await connection
      .request('chat.abort', { sessionKey, runId }, { signal: AbortSignal.timeout(1000) })
      .catch(() => {});
    throw error;
  }
  if (response.status === 'timeout' || response.result?.meta?.aborted) {
    throw new ClawproofError('timeout', `the agent's turn was cut off (the limit is ${timeoutMs / 1000} s)`);
  }
  if (response.status !== 'ok') {
    throw new ClawproofError('target', `the agent's turn ended in ${response.status}: ${response.summary ?? ''}`);
  }
  // The status is `ok` also after a token limit, and with calls that wait for a client to run them.
  const { stopReason, pendingToolCalls = [] } = response.result?.meta ?? {};
  const why =
    pendingToolCalls.length > 0
      ? 'ended with calls that were never run'
      : whyUnfinished(stopReason, { hasCalls: true });
  if (why) throw new ClawproofError('target', `the agent's turn ${why}`);
  return { text: (response.result?.payloads ?? []).map(({ text }) => text ?? '').join('\n'), response };
}
