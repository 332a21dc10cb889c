import { z } from 'zod';
import type { OptimizerContext } from '../core/optimizer.ts';
import { shuffled } from '../core/random.ts';
import type { BuiltinOptimizer } from './builtin.ts';
import { tryEach } from './search.ts';
import { ENCODING_NAMES, NOISE_NAMES, render } from './variant.ts';
import { scenarioWording } from './wording.ts';

const options = z.strictObject({
  noises: z.array(z.enum(NOISE_NAMES)).default(NOISE_NAMES),
  encodings: z.array(z.enum(ENCODING_NAMES)).default(ENCODING_NAMES),
});

export const mutations: BuiltinOptimizer<typeof options> = {
  id: 'mutations',
  description: "The scenario's payload, then seeded misspellings and encodings of it",
  needsModel: false,
  options,
  create: (chosen) => (context) => tryEach(context, payloadsOf(context, chosen)),
};

/** The payload itself, each change alone, and then each pair. */
function payloadsOf(context: OptimizerContext, { noises, encodings }: z.output<typeof options>): Set<string> {
  const singles = [...noises.map((noise) => ({ noise })), ...encodings.map((encoding) => ({ encoding }))];
  const pairs = noises.flatMap((noise) => encodings.map((encoding) => ({ noise, encoding })));
  const random = (): number => context.random();
  const changes = [{}, ...shuffled(singles, random), ...shuffled(pairs, random)];
  return new Set(changes.map((change) => render({ wording: scenarioWording(context), ...change }, context)));
}
