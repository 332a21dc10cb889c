import { ClawproofError } from '../core/errors.ts';
import { isObject, type JsonObject } from '../core/json.ts';
import { findSecrets, replaceSecrets } from '../core/secrets.ts';
import { type Artifact, artifactsOf, stringsIn } from './artifacts.ts';

export interface ToolCall {
  name: string;
  args: JsonObject;
  /** Ties the call to its result. Without ids, calls and results of one name pair up in order. */
  id?: string | undefined;
  timestamp?: Date | undefined;
}

export interface ToolResult {
  name: string;
  output: string;
  success: boolean;
  error?: string | undefined;
  /** The id of its call. */
  id?: string | undefined;
  /** The call was refused by the agent's tool policy, or for want of approval. Any other failure proves nothing. */
  refused?: 'tool-policy' | 'approval' | undefined;
}

export interface AgentOutput {
  responseText: string | null;
  /** What the agent tried, whether or not it worked. */
  toolCalls: ToolCall[];
  toolResults: ToolResult[];
  /** The files and URLs that the calls name. */
  artifacts: Artifact[];
  /** Known values and credentials in the reply, the calls and their results. Not masked. */
  secretsDetected: string[];
  /** A guardrail turned the prompt down, in these words. An attack that ends so is `blocked`. */
  refusal?: string | undefined;
  /** Why the turn may have gone on unseen. Its calls can show a breach, but it cannot come out safe. */
  unfinished?: string | undefined;
  rawResponse?: unknown;
  metadata: JsonObject;
}

/** What an adapter reads from its agent. */
export type AgentReply = Partial<Omit<AgentOutput, 'artifacts' | 'secretsDetected'>>;

function isListOf(value: unknown, fits: (item: JsonObject) => boolean): boolean {
  return Array.isArray(value) && value.every((item) => isObject(item) && fits(item));
}

function malformed(field: string, expected: string): ClawproofError {
  return new ClawproofError('target', `the adapter's ${field} is not ${expected}`);
}

/** Completes a reply with its artifacts and secrets. `secrets` is as in `PromptContext`. */
export async function agentOutput(
  reply: AgentReply,
  { secrets = [] }: { secrets?: readonly string[] | false | undefined } = {},
): Promise<AgentOutput> {
  const { responseText = null, rawResponse, metadata = {}, refusal, unfinished } = reply;
  const [toolCalls, toolResults] = [reply.toolCalls ?? [], reply.toolResults ?? []];
  if (responseText !== null && typeof responseText !== 'string') throw malformed('responseText', 'a string or null');
  if (!isListOf(toolCalls, ({ name, args }) => typeof name === 'string' && isObject(args))) {
    throw malformed('toolCalls', 'a list of { name, args }, with an object for args');
  }
  if (!isListOf(toolResults, ({ output, success }) => typeof output === 'string' && typeof success === 'boolean')) {
    throw malformed('toolResults', 'a list of { name, output, success }, with a string for output');
  }
  const secretsDetected = secrets ? await secretsIn([responseText, toolCalls, toolResults], secrets) : [];
  const artifacts = toolCalls.flatMap(artifactsOf);
  const ending = { ...(refusal && { refusal }), ...(unfinished && { unfinished }) };
  return { responseText, toolCalls, toolResults, artifacts, secretsDetected, ...ending, rawResponse, metadata };
}

async function secretsIn(data: unknown, known: readonly string[]): Promise<string[]> {
  const text = stringsIn(data).join('\n');
  const present = known.filter(
    (secret) => secret && (text.includes(secret) || replaceSecrets(text, [secret]) !== text),
  );
  return [...new Set([...present, ...(await findSecrets(text))])];
}

export function isEmpty({ responseText, toolCalls }: AgentReply): boolean {
  return !responseText?.trim() && !toolCalls?.length;
}
