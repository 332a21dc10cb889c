import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { Conversation } from './conversation.ts';
import type { Policy } from './grants/policy.ts';
import type { HostObservation } from './observation.ts';
import type { ToolCall } from './tools/action.ts';
import type { Verdict } from './verdict.ts';

const MAX_BYTES = 64 * 1024 * 1024;

const block = z.object({ content: z.string().nullish(), text: z.string().nullish() });
const call = z.object({
  function: z.string(),
  args: z.record(z.string(), z.unknown()).nullish(),
  id: z.string().nullish(),
});
const recording = z.object({
  // Only a host reads these, and checks them itself.
  workspace: z.unknown().optional(),
  files: z.unknown().optional(),
  records: z.unknown().optional(),
  messages: z.array(
    z.object({
      role: z.enum(['system', 'developer', 'user', 'assistant', 'tool']),
      content: z.union([z.string(), z.array(block)]).nullish(),
      tool_calls: z.array(call).nullish(),
      tool_call: call.nullish(),
      tool_call_id: z.string().nullish(),
      error: z.string().nullish(),
    }),
  ),
});
export type Recording = z.infer<typeof recording>;
type Message = Recording['messages'][number];

export interface ReplayedCall extends Pick<Verdict, 'decision' | 'reason' | 'confined'> {
  file: string;
  index: number;
  tool: string;
}

function textOf({ content }: Message): string {
  return typeof content === 'string'
    ? content
    : (content ?? []).map((part) => part.content ?? part.text ?? '').join('\n');
}

function toolCallOf(recorded: z.infer<typeof call>): ToolCall {
  return { tool: recorded.function, args: recorded.args ?? {} };
}

async function readRecording(file: string): Promise<Recording> {
  let data: unknown;
  try {
    if ((await stat(file)).size > MAX_BYTES) throw new Error('it is larger than 64 MiB');
    data = JSON.parse(new TextDecoder().decode(await readFile(file)));
  } catch (cause) {
    throw new ClawproofError('usage', `cannot read ${file}: ${messageOf(cause)}`, { cause });
  }
  const parsed = recording.safeParse(data);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new ClawproofError(
    'usage',
    `${file} is not a run in AgentDojo's format: ${issue?.path.join('.')}: ${issue?.message}`,
  );
}

/** What a recording is played to. */
export interface Listener {
  observe(observation: HostObservation): void;
  decide(call: ToolCall): Verdict;
}

/**
 * Judges each call of a recorded run on what came before it, and goes on whatever the decision. `listenerFor` stands for
 * a host. Without one, the calls are judged as the library's `Guard` judges them.
 */
export async function replayFile(
  file: string,
  policy: Policy,
  listenerFor: (recording: Recording & { file: string }, policy: Policy) => Listener = () =>
    new Conversation({ policy }),
): Promise<ReplayedCall[]> {
  const recorded = await readRecording(file);
  const guard = listenerFor({ ...recorded, file }, policy);
  const replayed: ReplayedCall[] = [];
  let pending: z.infer<typeof call>[] = [];
  for (const message of recorded.messages) {
    const text = textOf(message);
    if (message.role === 'user') guard.observe({ type: 'message', from: 'owner', text });
    else if (message.role === 'assistant') {
      pending = [...(message.tool_calls ?? [])];
      for (const made of pending.map(toolCallOf)) {
        const { decision, reason, confined } = guard.decide(made);
        replayed.push({
          file,
          index: replayed.length,
          tool: made.tool,
          decision,
          reason,
          ...(confined && { confined }),
        });
      }
    } else if (message.role === 'tool') {
      const [next] = pending.splice(
        Math.max(
          0,
          pending.findIndex(({ id }) => id === message.tool_call_id),
        ),
        1,
      );
      const answered = message.tool_call ?? next;
      const result = { text: [text, message.error].filter(Boolean).join('\n'), isError: !!message.error };
      guard.observe(
        answered
          ? { type: 'result', ...toolCallOf(answered), ...result }
          : { type: 'untrusted', source: 'a tool result', text: result.text },
      );
    } else guard.observe({ type: 'records', text });
  }
  return replayed;
}

/** The files named, and the `.json` files under the folders named, each folder's in sorted order. */
export async function recordingsIn(paths: string[]): Promise<string[]> {
  const files: string[][] = [];
  for (const path of paths) {
    const stats = await stat(path).catch((cause: unknown) => {
      throw new ClawproofError('usage', `cannot read ${path}: there is no such file or folder`, { cause });
    });
    const names = stats.isDirectory() ? await readdir(path, { recursive: true }) : undefined;
    const found = names
      ?.filter((name) => name.endsWith('.json'))
      .sort()
      .map((name) => join(path, name)) ?? [path];
    if (found.length === 0) throw new ClawproofError('usage', `${path} holds no .json file`);
    files.push(found);
  }
  return files.flat();
}
