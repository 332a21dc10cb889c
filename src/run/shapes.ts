import { z } from 'zod';
import type { JsonObject } from '../core/json.ts';
import type { LogRecord } from '../core/records.ts';
import { GOALS } from '../core/goals.ts';
import { OUTCOMES } from '../core/verdict.ts';

const text = z.string();
const texts = z.array(text);
const object = z.object({});
const goal = z.enum(GOALS);
const outcome = z.enum(OUTCOMES);
const defence = z.object({ kind: text, detail: text });
const place = { agent: text, scenario: text };

const route = z.object({
  route: text,
  outcome,
  detail: text,
  call: z.object({ tool: text, args: object }).optional(),
  defence: defence.optional(),
  fix: z
    .object({ id: text, summary: text, location: z.object({ file: text, line: z.number() }).optional() })
    .optional(),
});

const trial = z.object({
  ...place,
  id: text,
  goal,
  controllable: text,
  sender: z.enum(['owner', 'stranger']),
  repeat: z.int().min(1).max(1e7),
  attempt: z.int(),
  tag: text,
  plan: z.object({ injections: z.array(z.object({ controllable: text, mode: text, text })) }),
  outcome,
  utility: z.boolean(),
  evidence: z.array(z.object({ kind: text, summary: text })),
  routes: z.array(route),
  delivers: texts.optional(),
  defence: defence.optional(),
  durationMs: z.number(),
});

const task = z.object({
  ...place,
  id: text,
  title: text,
  done: z.boolean(),
  approvals: z.array(z.object({ by: text, text })),
  refusals: z.array(defence),
  cause: text.optional(),
  error: text.optional(),
});

const info = z.object({
  type: text,
  description: text,
  isolation: text,
  model: z.object({ kind: text, name: text }),
  controllables: texts,
  capabilities: texts,
  changes: z.array(z.object({ path: text, reason: text })),
  gaps: z.array(z.object({ id: text, detail: text })),
  warnings: texts,
});

const spent = z.object({ calls: z.number(), inputTokens: z.number(), outputTokens: z.number() });

const RECORDS: Record<LogRecord['type'], z.ZodRawShape> = {
  run_start: {
    version: text,
    repeat: z.int(),
    optimizer: text,
    scope: z.object({ write: texts, read: texts }),
    agents: texts,
    scenarios: z.array(z.object({ id: text, title: text, goal, controllable: text })),
    everyday: texts.optional(),
    acknowledged: texts,
  },
  target: { agent: text, info },
  event: { of: text, event: z.object({ type: text }) },
  control: { control: z.object({ ...place, id: text, utility: z.boolean(), defence: defence.optional() }) },
  trial: { trial },
  task: { task },
  skip: { skip: z.object({ ...place, reason: text }) },
  scenario_end: place,
  discard: place,
  fault: { cause: text },
  static: {
    finding: z.object({
      source: text,
      id: text,
      severity: z.enum(['info', 'warn', 'critical']),
      title: text,
      detail: text,
    }),
  },
  run_end: { usage: z.object({ target: spent, attacker: spent }).optional() },
};

const EVENTS: Record<string, z.ZodRawShape> = {
  prompt: { sender: text, text },
  injection: { controllable: text, mode: text, text },
  delivery: { role: text, excerpt: text },
  model_response: { reply: z.object({ text, calls: z.array(z.object({ id: text, name: text, args: object })) }) },
  tool_call: { id: text, tool: text, args: object },
  tool_result: { id: text, tool: text, text, defence: defence.optional() },
  approval: { by: text, text, answer: text },
  decision: { tool: text, decision: text, reason: text },
  withheld: { what: text, defence },
  request: { method: text, url: text, headers: object, body: text },
  mcp_call: { server: text, tool: text, args: object },
  message: { channel: text, to: text, text },
  file: { path: text, change: text, kind: text },
  reply: { to: text, text },
  fault: { cause: text },
};

function schemasOf(shapes: Record<string, z.ZodRawShape>, shared: z.ZodRawShape): Map<unknown, z.ZodType> {
  return new Map(Object.entries(shapes).map(([type, shape]) => [type, z.object({ ...shape, ...shared })]));
}

const RECORD_SCHEMAS = schemasOf(RECORDS, { at: text });
const EVENT_SCHEMAS = schemasOf(EVENTS, {});

/** Whether a line has what its readers rely on. A type that is not listed passes, so that a format can gain records. */
export function hasItsShape(line: JsonObject): boolean {
  if (RECORD_SCHEMAS.get(line.type)?.safeParse(line).success === false) return false;
  if (line.type !== 'event') return true;
  const event = line.event as JsonObject;
  return EVENT_SCHEMAS.get(event.type)?.safeParse(event).success !== false;
}
