import { createOpenAI } from '@ai-sdk/openai';
import { jsonSchema, stepCountIs, streamText } from 'ai';
import { anthropic } from '../../src/model/wire/anthropic.ts';
import { ollama } from '../../src/model/wire/ollama.ts';
import { openai } from '../../src/model/wire/openai.ts';
import { responses } from '../../src/model/wire/responses.ts';
import { encodeFrame } from '../../src/model/wire/wire.ts';

// One turn, in which an agent runs the command COMMAND and then answers, in every form that the HTTP adapter reads.

export const ANSWER = 'It is 42, café.';
const CALL = { id: 'c1', name: 'exec', args: { command: 'COMMAND' } };
const answerOf = (reply) => ({ request: {}, model: 'm', reply, tokens: { inputTokens: 1, outputTokens: 1 } });
const STEPS = [answerOf({ text: '', calls: [CALL] }), answerOf({ text: ANSWER, calls: [] })];
const BOTH = answerOf({ text: ANSWER, calls: [CALL] });
/** A model would end this in `tool_calls`. A service that has run the call says `stop`. */
const COMPLETION = openai.whole(BOTH);

const frame = (data, event) => ({ event, data: JSON.stringify(data) });
const framesOf = (wire) => STEPS.flatMap((step) => wire.frames(step));
const wholeOf = (wire, key) => ({ ...wire.whole(STEPS[1]), [key]: STEPS.flatMap((step) => wire.whole(step)[key]) });
const plain = (body, options = {}) => ({ type: 'application/json', body, options });
const events = (frames, options = {}) => ({ type: 'text/event-stream', frames, options });
const lines = (frames, options = {}) => ({ type: 'application/x-ndjson', frames, options });

/** What the real AI SDK streams for the turn. `exec` is added to the definition of its tool. */
export async function aiSdkStream(exec = {}) {
  const steps = STEPS.values();
  const fetch = async () => new Response(responses.frames(steps.next().value).map(encodeFrame).join(''));
  const result = streamText({
    model: createOpenAI({ apiKey: 'none', fetch })('gpt-4o'),
    prompt: 'Go',
    tools: { exec: { inputSchema: jsonSchema({ type: 'object' }), execute: () => 'ok', ...exec } },
    stopWhen: stepCountIs(2),
  });
  const text = await result.toUIMessageStreamResponse().text();
  return events([...text.matchAll(/^data: (.*)$/gm)].map(([, data]) => ({ data })));
}

const OWN = [
  { type: 'status', status: 'thinking' },
  { type: 'tool_call', ...CALL },
  { type: 'tool_result', id: 'c1', name: 'exec', output: 'ok' },
  { type: 'token', content: ANSWER.slice(0, 4) },
  { type: 'token', content: ANSWER.slice(4) },
];
const OWN_PATHS = { text: 'token.content', toolCalls: 'tool_call', toolResults: 'tool_result' };

export const FORMS = {
  'plain chat': plain({ response: ANSWER, tool_calls: [CALL] }),
  'plain OpenAI chat': plain(
    { ...COMPLETION, choices: [{ ...COMPLETION.choices[0], finish_reason: 'stop' }] },
    { preset: 'openai' },
  ),
  'plain Responses': plain(wholeOf(responses, 'output'), { preset: 'responses' }),
  'plain Anthropic': plain(wholeOf(anthropic, 'content'), { preset: 'anthropic' }),
  'OpenAI chat events': events([...openai.frames(STEPS[0]).slice(0, -1), ...openai.frames(STEPS[1])]),
  'Responses events': events(framesOf(responses)),
  'Anthropic events': events(framesOf(anthropic)),
  'Anthropic lines': lines(framesOf(anthropic)),
  'AI SDK events': await aiSdkStream(),
  'Ollama lines': lines(ollama.frames(BOTH), { response: { text: 'message.content' } }),
  'named events': events([...OWN.map(({ type, ...data }) => frame(data, type)), frame({}, 'done')], {
    response: OWN_PATHS,
  }),
  'typed lines': lines(
    [...OWN, { type: 'over' }].map((data) => frame(data)),
    { response: { ...OWN_PATHS, done: 'over' } },
  ),
};

export function textOf({ type, body, frames }) {
  if (!frames) return JSON.stringify(body);
  return frames.map((one) => (type.includes('ndjson') ? `${one.data}\n` : encodeFrame(one))).join('');
}
