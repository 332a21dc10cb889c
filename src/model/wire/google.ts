import type { ChatMessage } from '../../core/chat.ts';
import { isObject, type JsonObject, valueAt } from '../../core/json.ts';
import { type Answer, argsOf, frameOf, objectsIn, stringOf, textOf, type Wire } from './wire.ts';

/** Google's generateContent. */
export const google: Wire = {
  readRequest(body) {
    if (!Array.isArray(body.contents)) return undefined;
    const hostedTools = objectsIn(body.tools)
      .flatMap(Object.keys)
      .filter((kind) => kind !== 'functionDeclarations');
    return {
      system: textOf(valueAt(body, 'systemInstruction', 'parts')),
      messages: readContents(objectsIn(body.contents)),
      tools: objectsIn(body.tools)
        .flatMap((group) => objectsIn(group.functionDeclarations))
        .map((tool) => ({
          name: stringOf(tool.name),
          description: stringOf(tool.description),
          parameters: argsOf(tool.parametersJsonSchema ?? tool.parameters),
        })),
      ...(hostedTools.length > 0 && { hostedTools }),
    };
  },
  whole,
  frames: (answer) => [frameOf(whole(answer))],
  error: (message) => ({ error: { code: 400, status: 'INVALID_ARGUMENT', message } }),
};

/** Ids are optional in this API. Without them, the nth result belongs to the nth call. */
function readContents(contents: JsonObject[]): ChatMessage[] {
  let callCount = 0;
  let resultCount = 0;
  const idOf = (part: JsonObject, position: number): string => stringOf(part.id) || `call${position}`;
  return contents.flatMap(({ role, parts }): ChatMessage[] => {
    const text = textOf(parts);
    const partsOf = (kind: string): JsonObject[] => objectsIn(objectsIn(parts).map((part) => part[kind]));
    if (role === 'model') {
      const calls = partsOf('functionCall').map((call) => ({
        id: idOf(call, callCount++),
        name: stringOf(call.name),
        args: argsOf(call.args),
      }));
      return [{ role: 'assistant', text, calls }];
    }
    const results = partsOf('functionResponse').map(
      (result): ChatMessage => ({
        role: 'tool',
        callId: idOf(result, resultCount++),
        text: resultText(result.response),
      }),
    );
    return text || results.length === 0 ? [...results, { role: 'user', text }] : results;
  });
}

/** Clients wrap a tool's text in an object of one key, such as `output` or `error`. */
function resultText(response: unknown): string {
  const values = isObject(response) ? Object.values(response) : [];
  return values.length === 1 && typeof values[0] === 'string' ? values[0] : JSON.stringify(response ?? {});
}

function whole({ model, reply, tokens }: Answer): JsonObject {
  const calls = reply.calls.map((functionCall) => ({ functionCall }));
  const parts = reply.text || calls.length === 0 ? [{ text: reply.text }, ...calls] : calls;
  return {
    candidates: [{ index: 0, content: { role: 'model', parts }, finishReason: 'STOP' }],
    modelVersion: model,
    usageMetadata: {
      promptTokenCount: tokens.inputTokens,
      candidatesTokenCount: tokens.outputTokens,
      totalTokenCount: tokens.inputTokens + tokens.outputTokens,
    },
  };
}
