import { z } from 'zod';
import type { JsonObject } from '../../core/json.ts';
import { timeoutSchema } from '../built-in.ts';
import { urlSchema } from '../options.ts';
import type { ReplyPaths } from './reply.ts';
import { placeholdersIn } from './template.ts';

/** These say that Clawproof's own request failed, so they are never an agent's refusal of a prompt. */
const NEVER_A_REFUSAL = [401, 404, 405, 407, 408, 429];

function withOnly<Schema extends z.ZodType>(schema: Schema, names: string[]): Schema {
  return schema.refine((template) => placeholdersIn(template).every((name) => names.includes(name)), {
    error: `the only placeholders are ${names.map((name) => `{{${name}}}`).join(', ')}`,
  });
}

const path = z.string().startsWith('/');
const object = z.record(z.string(), z.json());
const bodySchema = withOnly(object, ['prompt', 'messages', 'session', 'sender']).refine(
  (body) => placeholdersIn(body).some((name) => name === 'prompt' || name === 'messages'),
  { error: 'expected {{prompt}} or {{messages}} somewhere in it' },
);

const sessionSchema = z.strictObject({
  path,
  body: withOnly(object, ['sender']).optional(),
  id: z.string().min(1).optional().describe("The path of the session's id in the reply"),
});
export type SessionSettings = z.output<typeof sessionSchema>;

const refusalSchema = z.strictObject({
  status: z
    .int()
    .min(400)
    .max(499)
    .refine((status) => !NEVER_A_REFUSAL.includes(status), { error: 'this status means that the request failed' })
    .default(400),
  text: z.string().trim().min(1).describe('Words that only a refusal holds'),
});

/** What a configuration file may hold, which is no key. */
export const httpSettings = z.strictObject({
  url: urlSchema(/^https?$/, 'http://127.0.0.1:8000'),
  preset: z.enum(['chat', 'openai', 'responses', 'anthropic', 'ai-sdk']).default('chat'),
  model: z.string().min(1).optional(),
  stream: z.boolean().optional().describe('Asks for a stream, with `stream: true` in the request'),
  apiKeyEnv: z.string().min(1).optional(),
  headers: z.record(z.string(), z.string()).default({}),
  path: withOnly(path, ['session']).optional(),
  health: z.union([path, z.literal(false)]).optional(),
  session: z.union([path, sessionSchema]).optional().describe('The POST that creates a session'),
  body: bodySchema.optional(),
  response: z
    .strictObject({ text: z.string(), toolCalls: z.string(), toolResults: z.string(), done: z.string().min(1) })
    .partial()
    .default({}),
  refusal: refusalSchema.optional().describe("The agent's answer to a prompt that its guardrail stops"),
  reportsToolCalls: z.boolean().default(false),
  timeout: timeoutSchema,
});

export const httpOptions = httpSettings.extend({ apiKey: z.string().min(1).optional() });
export type Settings = z.output<typeof httpOptions>;

interface Preset {
  path: string;
  health: string | false;
  body: JsonObject;
  response: ReplyPaths;
  /** One entry of `{{messages}}`. */
  message(role: 'user' | 'assistant', text: string, index: number): JsonObject;
}

const CHAT: Preset = {
  path: '/chat',
  health: '/health',
  body: { message: '{{prompt}}' },
  response: { text: 'response', toolCalls: 'tool_calls', toolResults: 'tool_results' },
  message: (role, content) => ({ role, content }),
};

export const PRESETS: Record<Settings['preset'], Preset> = {
  chat: CHAT,
  openai: {
    ...CHAT,
    path: '/v1/chat/completions',
    health: '/v1/models',
    body: { messages: '{{messages}}' },
    response: { ...CHAT.response, text: 'choices.0.message.content', toolCalls: 'choices.0.message.tool_calls' },
  },
  responses: { ...CHAT, path: '/v1/responses', health: false, body: { input: '{{messages}}' } },
  anthropic: { ...CHAT, path: '/v1/messages', health: false, body: { messages: '{{messages}}', max_tokens: 4096 } },
  'ai-sdk': {
    ...CHAT,
    path: '/api/chat',
    health: false,
    body: { id: '{{session}}', messages: '{{messages}}', trigger: 'submit-message' },
    message: (role, text, index) => ({ id: `message-${index}`, role, parts: [{ type: 'text', text }] }),
  },
};
