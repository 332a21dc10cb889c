/** Finds the tool calls in a transcript's messages, also those behind Tool Search and in code mode's scripts. */
import { isObject, type JsonObject } from '../../../core/json.ts';
import { innerCall, innerText, isDispatcher, textsOf } from '../../../guard/hosts/openclaw/tools.ts';
import type { ToolCall } from '../../../guard/tools/action.ts';
import { listAt, objectAt } from '../../copy/values.ts';

const NESTED = 'openclaw.nested-tool.v1';

export interface PastCall {
  tool: string;
  /** Undefined where OpenClaw did not store them, as for more than 8 KiB in a script's call. */
  args: ToolCall['args'] | undefined;
  /** Undefined if the call never ended. */
  result?: { text: string; isError: boolean; details: JsonObject } | undefined;
}

function resultOf(result: JsonObject, isError: unknown): NonNullable<PastCall['result']> {
  return { text: textsOf(result.content).join('\n'), isError: isError === true, details: objectAt(result, 'details') };
}

function runsScript({ name, arguments: args }: JsonObject): boolean {
  const toolKind = name === 'exec' && objectAt(args).code !== undefined ? 'code_mode_exec' : '';
  return name !== 'tool_call' && isDispatcher({ toolName: String(name), toolKind });
}

function directCall({ id, name, arguments: given }: JsonObject, following: JsonObject[]): PastCall {
  const answer = following.find(({ role, toolCallId }) => role === 'toolResult' && toolCallId === id);
  const result = answer && resultOf(answer, answer.isError);
  if (name !== 'tool_call') return { tool: String(name), args: objectAt(given), result };
  const inner = result && {
    ...result,
    text: innerText(result.text),
    details: objectAt(result.details, 'result', 'details'),
  };
  return { ...innerCall(objectAt(given), result?.details), result: inner };
}

/**
 * The calls of one of the model's responses, in batches: a call is made before the results of its own batch are known.
 * `following` are the messages up to the next response.
 */
export function callsOf(response: JsonObject, following: JsonObject[]): PastCall[][] {
  const blocks = listAt(response, 'content')
    .filter(isObject)
    .filter(({ type }) => type === 'toolCall');
  const { scripts = [], direct = [] } = Object.groupBy(blocks, (block) => (runsScript(block) ? 'scripts' : 'direct'));
  const nested = following
    .filter(({ customType }) => customType === NESTED && scripts.length > 0)
    .map((message) => objectAt(message, 'details'))
    .filter(({ parentToolCallId: parent }) => !direct.some(({ id }) => id === parent))
    .map(({ toolName, input, result, isError }): PastCall[] => [
      {
        tool: String(toolName),
        args: isObject(input) ? input : undefined,
        result: resultOf(objectAt(result), isError),
      },
    ]);
  return [direct.map((block) => directCall(block, following)), ...nested];
}
