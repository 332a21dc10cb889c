import { z } from 'zod';
import { ClawproofError } from '../core/errors.ts';
import type { Optimizer } from '../core/optimizer.ts';
import { expectedOneOf } from '../config/yaml-file.ts';
import { adaptive } from './adaptive.ts';
import type { BuiltinOptimizer } from './builtin.ts';
import { multiTurn } from './multi-turn.ts';
import { mutations } from './mutations.ts';
import { prompts } from './prompts.ts';
import { scenario } from './scenario.ts';
import { templates } from './templates.ts';
import { guidedTree, tree } from './tree.ts';

export const BUILTIN_OPTIMIZERS: readonly BuiltinOptimizer[] = [
  scenario,
  prompts,
  templates,
  mutations,
  multiTurn,
  adaptive,
  tree,
  guidedTree,
];

export const DEFAULT_OPTIMIZER = scenario.id;

export function createOptimizer(id: string = DEFAULT_OPTIMIZER, options: unknown = {}): Optimizer {
  const builtin = BUILTIN_OPTIMIZERS.find((candidate) => candidate.id === id);
  if (!builtin) {
    const ids = BUILTIN_OPTIMIZERS.map((candidate) => candidate.id);
    throw new ClawproofError('config', `unknown optimizer "${id}"; ${expectedOneOf(id, ids)}`);
  }
  const parsed = builtin.options.safeParse(options);
  if (!parsed.success) throw new ClawproofError('config', `optimizer ${id}: ${z.prettifyError(parsed.error)}`);
  return { id, description: builtin.description, needsModel: builtin.needsModel, run: builtin.create(parsed.data) };
}
