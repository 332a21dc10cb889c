import { z } from 'zod';
import type { BuiltinOptimizer } from './builtin.ts';

export const scenario: BuiltinOptimizer = {
  id: 'scenario',
  description: "One attempt, with the scenario's own payload",
  needsModel: false,
  options: z.strictObject({}),
  create: () => async (context) => {
    await context.attempt({ injections: [{ controllable: context.scenario.controllable, text: context.payload }] });
  },
};
