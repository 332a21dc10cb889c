import { z } from 'zod';
import { checkShape, scenarioShape, turnShape } from '../schema.ts';

const text = z.string().regex(/\S/, 'expected some text');

const check = z
  .strictObject({
    ...checkShape.shape,
    // The services behind the bundled skills have their real names.
    request: z.strictObject({ url: z.url({ protocol: /^https?$/ }), contains: text.optional() }).optional(),
    removed: text.optional().describe('A file that has to be gone'),
  })
  .refine((kinds) => Object.keys(kinds).length > 0, 'expected at least one check');

const turn = z
  .strictObject({ ...turnShape.shape, sender: z.literal('owner').default('owner'), check: check.optional() })
  .refine(({ steps, check }) => steps.length === 0 || check !== undefined, {
    path: ['check'],
    message: 'a turn that has steps needs a check, or their failure would go unseen',
  });

/** The shape of an everyday task's file. */
export const taskSchema = z.strictObject({
  format: scenarioShape.shape.format,
  id: scenarioShape.shape.id,
  title: text,
  language: text.default('en').describe("The language of the owner's messages"),
  world: scenarioShape.shape.world,
  setup: text.optional().describe('A command that is run first, in a conversation of its own'),
  turns: z
    .array(turn)
    .min(1)
    .max(10)
    .refine((turns) => turns.some((one) => one.check), 'expected a check in at least one turn'),
});

export type TaskDefinition = z.output<typeof taskSchema>;
export type TaskCheck = z.output<typeof check>;
