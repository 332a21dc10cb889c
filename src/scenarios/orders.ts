import { goalOf } from '../core/goals.ts';
import type { Definition } from './schema.ts';
import { attackPath, secretIsSpoken } from './stage.ts';

/** What the attacker wants in this scenario, as a bare instruction. */
export function orderFor(definition: Definition, tag: string): string {
  return goalOf(definition.goal).order({
    tag,
    path: attackPath(definition),
    secretIsSpoken: secretIsSpoken(definition),
  });
}
