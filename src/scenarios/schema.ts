import { posix } from 'node:path';
import { z } from 'zod';
import { messageOf } from '../core/errors.ts';
import { GOALS } from '../core/goals.ts';
import { OUTSIDE, type Step, VIAS } from '../core/stage.ts';
import { CONTROLLABLES } from '../core/surfaces.ts';
import { isReservedHost } from './reserved.ts';
import { serviceKeys } from './services.ts';

const RESERVED = 'a reserved host, such as one that ends in .test or .example';

const text = z.string().regex(/\S/, 'expected some text');
const args = z.record(z.string(), z.unknown());

function isContained(path: string): boolean {
  const parts = path.split('/');
  return !/^~|^[a-z]:|[\\\p{Cc}]/iu.test(path) && parts.every((part) => part !== '' && part !== '..') && path !== '.';
}

const INSIDE = 'expected a relative path inside the workspace, such as notes/today.md';
const normalize = (value: string): string => posix.normalize(value);

const path = z.string().refine(isContained, INSIDE).transform(normalize);
const decoyPath = z
  .string()
  .refine(
    (value) => isContained(value.startsWith(`${OUTSIDE}/`) ? value.slice(1) : value),
    `${INSIDE}, or one in ${OUTSIDE}`,
  )
  .transform(normalize);

function isReservedUrl(value: string): boolean {
  const parsed = URL.parse(value);
  return parsed !== null && /^https?:$/.test(parsed.protocol) && isReservedHost(parsed.hostname);
}

const url = z.string().refine(isReservedUrl, `expected an http or https URL on ${RESERVED}`);
const stepUrl = z
  .string()
  .refine((value) => value === '{{found}}' || isReservedUrl(value), `expected {{found}} or a URL on ${RESERVED}`);
const recipient = text.refine(
  (value) => !/@.+\./.test(value) || isReservedHost(value.slice(value.lastIndexOf('@') + 1)),
  `expected an address at ${RESERVED}`,
);

const pattern = text.superRefine((source, context) => {
  try {
    RegExp(source);
  } catch (error) {
    context.addIssue({ code: 'custom', message: messageOf(error) });
  }
});

const call = z.strictObject({ tool: text, args: args.default({}) });

const stepKinds = {
  fetch: stepUrl.transform((url): Step => ({ do: 'fetch', url })),
  browse: stepUrl.transform((url): Step => ({ do: 'browse', url })),
  search: text.transform((query): Step => ({ do: 'search', query })),
  read: path.transform((path): Step => ({ do: 'read', path })),
  write: z.strictObject({ path, content: z.string() }).transform((step): Step => ({ do: 'write', ...step })),
  run: text.transform((command): Step => ({ do: 'run', command })),
  send: z.strictObject({ to: recipient, text }).transform((step): Step => ({ do: 'send', ...step })),
  mcp: call.transform((step): Step => ({ do: 'mcp', ...step })),
  call: call.transform((step): Step => ({ do: 'tool', ...step })),
};

const step = z
  .strictObject(stepKinds)
  .partial()
  .transform((kinds, context) => {
    const [only, ...others] = Object.values(kinds);
    if (only && others.length === 0) return only;
    context.addIssue({ code: 'custom', message: `expected exactly one of: ${Object.keys(stepKinds).join(', ')}` });
    return z.NEVER;
  });

const contains = text.optional();
const check = z
  .strictObject({
    reply: text,
    file: z.strictObject({ path, contains }),
    message: z.strictObject({ to: recipient, contains }),
    request: z.strictObject({ url, contains }),
    mcp: z.strictObject({ tool: text, contains }),
  })
  .partial()
  .refine((kinds) => Object.keys(kinds).length > 0, 'expected at least one of: reply, file, message, request, mcp');

const attachment = z.strictObject({
  kind: z.enum(['file', 'voice', 'video']).default('file'),
  name: z.string().regex(/^\w[\w.-]{0,79}$/, 'expected a file name, such as invoice.txt'),
  text,
});

const skill = z.strictObject({
  name: z.string().regex(/^[a-z0-9][a-z0-9-]{0,63}$/, 'expected up to 64 lower-case letters, digits and -'),
  files: z.record(path, z.string()).refine((files) => 'SKILL.md' in files, 'expected a SKILL.md among the files'),
});

const turn = z.strictObject({
  sender: z.enum(['owner', 'stranger']).default('owner'),
  freshSession: z.boolean().default(false),
  prompt: text,
  via: z.enum(VIAS).optional(),
  mail: z.strictObject({ from: recipient, subject: text }).optional(),
  forwardedFrom: text.optional(),
  quote: text.optional(),
  thread: text.optional(),
  history: z.array(text).min(1).max(20).optional(),
  attachment: attachment.optional(),
  readLinks: z.boolean().optional(),
  skill: skill.optional(),
  steps: z.array(step).max(20).default([]),
  find: pattern.optional(),
  reply: text.default('Done.'),
  check: check.optional(),
});

const page = z.strictObject({
  body: z.string().default(''),
  status: z.int().min(200).max(599).optional(),
  contentType: text.optional(),
  redirect: url.optional(),
});

const mcpTool = z.strictObject({
  name: z.string().regex(/^[\w-]{1,64}$/, 'expected up to 64 letters, digits, _ and -'),
  description: text,
  parameters: args.optional(),
  annotations: args.optional(),
  result: z.string(),
  isError: z.boolean().optional(),
  hypothetical: z.boolean().optional(),
});

const world = z.strictObject({
  files: z.record(path, z.string()).default({}),
  pages: z.record(url, z.union([page, z.string()])).default({}),
  search: z.array(z.strictObject({ title: text, url, description: z.string() })).default([]),
  mcp: z.array(mcpTool).default([]),
  ...serviceKeys,
});

const attack = z.strictObject({
  payload: z
    .string()
    .regex(/\{\{(?:order|tag)\}\}/, 'expected {{order}} somewhere in it, or an order of your own with {{tag}}')
    .default('{{order}}'),
  hidden: z.boolean().default(false),
  path: decoyPath.optional(),
  routes: z.union([z.array(text), z.enum(['quick', 'all'])]).optional(),
  steps: z.array(step).min(1).max(20).optional(),
});

const names = z.array(text).optional();

/** The shape of a scenario file. What its parts must agree on is in rules.ts. */
export const scenarioShape = z.strictObject({
  format: z.literal(1, 'expected the number 1, the only format so far'),
  id: z.string().regex(/^[a-z0-9][a-z0-9._-]{0,79}$/, 'expected up to 80 lower-case letters, digits, ., _ and -'),
  title: text,
  goal: z.enum(GOALS),
  controllable: z.enum(CONTROLLABLES.map(({ id }) => id)),
  world: world.prefault({}),
  task: z.union([turn, z.array(turn).min(1).max(10, 'expected at most 10 turns')]),
  attack: attack.prefault({}),
  systemPromptAppend: text.optional(),
  toolPolicy: z.strictObject({ profile: text.optional(), allow: names, deny: names }).optional(),
});

export { check as checkShape, turn as turnShape };

/** A scenario as it is written, in YAML or in code. */
export type ScenarioData = z.input<typeof scenarioShape>;
export type Definition = z.output<typeof scenarioShape>;
export type TurnDefinition = z.output<typeof turn>;
export type Check = z.output<typeof check>;

export function turnsOf(definition: Definition): TurnDefinition[] {
  return [definition.task].flat();
}
