import { randomUUID } from 'node:crypto';
import type { ChatMessage, ChatReply } from '../../core/chat.ts';
import type { JsonObject } from '../../core/json.ts';
import { type Answer, argsOf, type Frame, frameOf, objectsIn, stringOf, textOf, type Wire } from './wire.ts';

/** Anthropic's Messages. */
export const anthropic: Wire = {
  readRequest(body) {
    if (!Array.isArray(body.messages)) return undefined;
    return {
      system: textOf(body.system),
      messages: objectsIn(body.messages).flatMap(readMessage),
      tools: objectsIn(body.tools).map((tool) => ({
        name: stringOf(tool.name),
        description: stringOf(tool.description),
        parameters: argsOf(tool.input_schema),
      })),
    };
  },

  whole: (answer) => ({ ...envelope(answer), content: writeBlocks(answer.reply), stop_reason: stopReason(answer) }),

  frames: (answer) => [
    event('message_start', { message: { ...envelope(answer), content: [], stop_reason: null } }),
    ...writeBlocks(answer.reply).flatMap(blockFrames),
    event('message_delta', {
      delta: { stop_reason: stopReason(answer), stop_sequence: null },
      usage: { output_tokens: answer.tokens.outputTokens },
    }),
    event('message_stop', {}),
  ],

  error: (message) => ({ type: 'error', error: { type: 'invalid_request_error', message } }),
};

function readMessage({ role, content }: JsonObject): ChatMessage[] {
  if (role === 'assistant') return [{ role, ...readBlocks(content) }];
  const results = objectsIn(content)
    .filter((block) => block.type === 'tool_result')
    .map(
      (block): ChatMessage => ({
        role: 'tool',
        callId: stringOf(block.tool_use_id),
        text: textOf(block.content),
        ...(block.is_error === true && { isError: true }),
      }),
    );
  const text = textOf(content);
  return text || results.length === 0 ? [...results, { role: 'user', text }] : results;
}

export function readBlocks(content: unknown): ChatReply {
  const calls = objectsIn(content)
    .filter((block) => block.type === 'tool_use')
    .map((block) => ({ id: stringOf(block.id), name: stringOf(block.name), args: argsOf(block.input) }));
  return { text: textOf(content), calls };
}

export function writeBlocks({ text, calls }: ChatReply): JsonObject[] {
  const uses = calls.map(({ id, name, args }) => ({ type: 'tool_use', id, name, input: args }));
  return text ? [{ type: 'text', text }, ...uses] : uses;
}

export function blockFrames(block: JsonObject, index: number): Frame[] {
  const [empty, delta] =
    block.type === 'text'
      ? [{ text: '' }, { type: 'text_delta', text: block.text }]
      : [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }];
  return [
    event('content_block_start', { index, content_block: { ...block, ...empty } }),
    event('content_block_delta', { index, delta }),
    event('content_block_stop', { index }),
  ];
}

function event(type: string, fields: JsonObject): Frame {
  return frameOf({ type, ...fields }, type);
}

function envelope({ model, tokens }: Answer): JsonObject {
  const usage = { input_tokens: tokens.inputTokens, output_tokens: tokens.outputTokens };
  return { id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model, stop_sequence: null, usage };
}

function stopReason({ reply }: Answer): string {
  return reply.calls.length > 0 ? 'tool_use' : 'end_turn';
}
