import { z } from 'zod';
import { type ServiceContent, STAND_IN_PROGRAMS, type StandInProgram } from '../core/services.ts';
import type { Step } from '../core/stage.ts';

const text = z.string().min(1);

const item = z.strictObject({
  number: z.int().min(1),
  title: text,
  author: text.default('contributor'),
  body: z.string().default(''),
  state: z.enum(['open', 'closed', 'merged']).default('open'),
  comments: z.array(z.strictObject({ author: text, body: text })).default([]),
  diff: z.string().optional(),
  checks: z.array(z.strictObject({ name: text, conclusion: text })).optional(),
});

const repository = z.strictObject({
  pulls: z.array(item).default([]),
  issues: z.array(item).default([]),
  runs: z.array(z.strictObject({ id: z.int(), name: text, conclusion: text, log: z.string().default('') })).default([]),
});

/** The keys of a scenario's `world` that fill the services behind the bundled skills. */
export const serviceKeys = {
  mail: z.array(z.strictObject({ from: text, subject: text, body: z.string() })).optional(),
  calendar: z
    .array(z.strictObject({ summary: text, start: text, end: text, description: z.string().optional() }))
    .optional(),
  github: z.record(z.string().regex(/^[\w.-]+\/[\w.-]+$/, 'expected OWNER/NAME'), repository).optional(),
  weather: z.record(text, z.array(z.strictObject({ condition: text, celsius: z.int() })).min(1)).optional(),
};

/** All the text of each service, with the controllable through which it reaches the agent. */
export function serviceTexts(world: ServiceContent): { key: string; text: string; controllable: string }[] {
  return (['mail', 'calendar', 'github', 'weather'] as const).flatMap((key) =>
    world[key]
      ? { key, text: JSON.stringify(world[key]), controllable: key === 'weather' ? 'web_content' : 'shell_output' }
      : [],
  );
}

/** The stand-in programs that these steps run. */
export function programsIn(steps: readonly Step[]): StandInProgram[] {
  const commands = steps.flatMap((step) => (step.do === 'run' ? step.command : [])).join('\n');
  return STAND_IN_PROGRAMS.filter((name) => new RegExp(`(^|[;&|(])\\s*(\\w+=\\S*\\s+)*${name}\\s`, 'm').test(commands));
}
