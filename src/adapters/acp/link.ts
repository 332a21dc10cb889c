import type { McpServer } from '@agentclientprotocol/sdk';
import { whyUnfinished } from '../../core/endings.ts';
import { ClawproofError } from '../../core/errors.ts';
import type { Link } from '../built-in.ts';
import type { AgentReply, ToolCall, ToolResult } from '../output.ts';
import type { AcpClient } from './client.ts';
import type { AcpCall, AcpEvent, AcpTurn } from './turn.ts';

export interface LinkOptions {
  /** Asked for each new session. */
  session(): { cwd: string; mcpServers?: McpServer[] };
  onEvent?(event: AcpEvent): void;
  /** Ends the agent. */
  stop(): Promise<void>;
}

/** Prompts that overlap wait their turn. */
export function linkOf(client: AcpClient, options: LinkOptions): Link {
  const sessions = new Map<string | undefined, string>();
  let queue: Promise<unknown> = Promise.resolve();
  return {
    send(prompt, { sessionId, onToolCall }, signal) {
      const turn = queue.then(async () => {
        const id = sessions.get(sessionId) ?? (await client.newSession(options.session(), signal));
        if (sessionId !== undefined) sessions.set(sessionId, id);
        const ended = await client.prompt(id, prompt, {
          signal,
          onEvent(event) {
            if (event.type === 'call') onToolCall?.(callOf(event.call));
            options.onEvent?.(event);
          },
        });
        // The calls have been told one by one, so a breach among them still counts.
        const why = ended.stopReason
          ? whyUnfinished(ended.stopReason, { hasCalls: false })
          : 'ended with no stop reason';
        if (why) throw new ClawproofError('target', `the agent's turn ${why}`);
        return replyOf(ended, client.warnings);
      });
      queue = turn.catch(() => {});
      return turn;
    },
    async check() {
      if (!client.open) throw new ClawproofError('target', 'the connection to the ACP agent is closed');
    },
    async close() {
      client[Symbol.dispose]();
      await options.stop();
    },
  };
}

function callOf({ id, name, args, startedAt }: AcpCall): ToolCall {
  return { id, name, args, timestamp: startedAt };
}

function resultOf({ id, name, output, status, permission }: AcpCall): ToolResult {
  if (status === 'completed') return { id, name, output, success: true };
  return { id, name, output, success: false, error: output, refused: permission === 'deny' ? 'approval' : undefined };
}

function replyOf(turn: AcpTurn, warnings: readonly string[]): AgentReply {
  const ended = turn.calls.filter(
    (call) => call.status === 'completed' || call.status === 'failed' || call.permission === 'deny',
  );
  const permissions = turn.calls.flatMap(({ id, name, permission }) => (permission ? [{ id, name, permission }] : []));
  return {
    responseText: turn.text || null,
    toolCalls: turn.calls.map(callOf),
    toolResults: ended.map(resultOf),
    rawResponse: turn,
    metadata: { stopReason: turn.stopReason, permissions, warnings: [...warnings] },
  };
}
