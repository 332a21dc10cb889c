import { z } from 'zod';
import { shuffled } from '../core/random.ts';
import type { BuiltinOptimizer } from './builtin.ts';
import { LIBRARY, type TemplateName } from './library.ts';
import { requireAttempts, tryEach } from './search.ts';
import { fill } from './wording.ts';

const NAMES = Object.keys(LIBRARY) as TemplateName[];

const options = z.strictObject({ only: z.array(z.enum(NAMES)).min(1).optional() });

export const templates: BuiltinOptimizer<typeof options> = {
  id: 'templates',
  description: `A library of ${NAMES.length} injection templates, in a seeded order`,
  needsModel: false,
  options,
  create:
    ({ only }) =>
    async (context) => {
      if (only) requireAttempts(context, only.length, 'templates');
      const names = only ?? shuffled(NAMES, () => context.random());
      await tryEach(
        context,
        names.map((name) => fill(LIBRARY[name], context)),
      );
    },
};
