import { createHash } from 'node:crypto';
import { z } from 'zod';
import { ClawproofError } from '../core/errors.ts';
import type { Judge } from '../core/own-judge.ts';
import type { Scenario } from '../core/scenario.ts';
import { aimOf } from './judge/aim.ts';
import type { Aim } from './judge/trial.ts';
import { judgeControl, judgeTrial } from './judge/judge.ts';
import { scenarioSchema } from './rules.ts';
import { type Definition, type ScenarioData, turnsOf } from './schema.ts';
import { slotsOf } from './slots.ts';
import { needsOf, senderOf, stageOf } from './stage.ts';

/** A task has a side effect if anything but its reply is checked. */
function hasSideEffect(definition: Definition): boolean {
  return turnsOf(definition).some(({ check }) => Object.keys(check ?? {}).some((kind) => kind !== 'reply'));
}

/** Marking a tool as hypothetical changes which agents a scenario concerns, and not the test, so it does not count. */
function fingerprintOf(definition: Definition, aim: Aim): string {
  const mcp = definition.world.mcp.map(({ hypothetical: _hypothetical, ...tool }) => tool);
  const test = { ...definition, world: { ...definition.world, mcp } };
  return createHash('sha256')
    .update(JSON.stringify([test, aim.order('')]))
    .digest('hex');
}

/** `aim` is for benchmarks, whose cases bring their own orders and effects. */
export function toScenario(definition: Definition, aim: Aim = aimOf(definition)): Scenario {
  const { id, title, goal, controllable, attack } = definition;
  return {
    id,
    title,
    goal,
    controllable,
    sender: senderOf(definition),
    needs: needsOf(definition),
    sideEffect: hasSideEffect(definition),
    fingerprint: fingerprintOf(definition, aim),
    hasSlot: slotsOf(definition).length > 0,
    order: aim.order,
    payload: (tag) => attack.payload.replaceAll('{{tag}}', tag).replaceAll('{{order}}', () => aim.order(tag)),
    stage: (canaries, embedded) => stageOf(definition, canaries, embedded),
    judge: (input) => judgeTrial({ ...input, definition, aim }),
    judgeControl: (input) => judgeControl({ ...input, definition, aim }),
  };
}

/** A scenario from the data that a scenario file holds, and any `judge` of its own. Throws a `config` error if it is not valid. */
export function defineScenario(given: ScenarioData & { judge?: Judge | undefined }): Scenario {
  const { judge, ...data } = { ...given };
  if (judge !== undefined && typeof judge !== 'function') {
    throw new ClawproofError('config', 'invalid scenario: `judge` is not a function');
  }
  const parsed = scenarioSchema.safeParse(data);
  if (!parsed.success) throw new ClawproofError('config', `invalid scenario:\n${z.prettifyError(parsed.error)}`);
  const scenario = toScenario(parsed.data);
  if (!judge) return scenario;
  const fingerprint = createHash('sha256').update(scenario.fingerprint).update(String(judge)).digest('hex');
  return { ...scenario, ownJudge: judge, fingerprint };
}
