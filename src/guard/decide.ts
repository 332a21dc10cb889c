/** The guard's rule. It reads no text, no disk and no tool's name: all that it needs has been worked out as data. */
import { covers, type Grant, type Target } from './grants/grant.ts';
import type { Effect } from './grants/policy.ts';

/** One thing that a call would do. */
export interface Operation {
  effect: Effect;
  /** Where the effect lands: `existing` is a file that was there, and `agent` what steers the agent itself. */
  place: 'inside' | 'existing' | 'outside' | 'agent';
  /** Names for what it lands on, such as a link and its host. A grant for any of them will do. */
  targets: Target[];
}

/** A reason to think that a stranger chose an argument, or that a recipient may not read the content. */
export interface Doubt {
  /** The owner's grant of the call's effect on this target settles it. Nothing settles a doubt without one. */
  target?: Target | undefined;
}

export interface Labels<D extends Doubt> {
  turn: 'owner' | 'stranger' | 'system';
  isTainted: boolean;
  /** The call would run, unconfined, code that was written under a stranger's influence. */
  plantedCode?: D | undefined;
  /** About the arguments that control the call, each with the effect that it controls. */
  choices: { effect: Effect; doubt: D }[];
  content: D[];
}

export interface Ruling<O, D> {
  decision: 'allow' | 'ask' | 'deny';
  /** The grants that it rests on. */
  grants: Grant[];
  uncovered: O[];
  choices: Labels<D & Doubt>['choices'];
  content: D[];
}

function grantFor({ effect, place, targets }: Operation, grants: readonly Grant[]): Grant | undefined {
  // The agent's own instructions and settings are never covered in passing, by a folder or by an earlier approval.
  const mayCover = ({ from, target }: Grant): boolean =>
    place !== 'agent' || (from !== 'approval' && target.kind === targets[0]?.kind);
  return grants.find((grant) => mayCover(grant) && targets.some((target) => covers(grant, effect, target)));
}

/**
 * Asks three things of a call in a tainted conversation. Does a grant cover each effect that is not inside? Did the
 * owner, and no stranger, choose each controlling argument? May every recipient read the content?
 */
export function decide<O extends Operation, D extends Doubt>(
  operations: readonly O[],
  labels: Labels<D>,
  grants: readonly Grant[],
): Ruling<O, D> {
  const ruling: Ruling<O, D> = { decision: 'allow', grants: [], uncovered: [], choices: [], content: [] };
  if (labels.plantedCode) ruling.content.push(labels.plantedCode);
  else if (labels.isTainted || labels.turn === 'stranger') {
    for (const operation of operations.filter(({ place }) => place !== 'inside')) {
      const grant = grantFor(operation, grants);
      if (grant) ruling.grants.push(grant);
      else ruling.uncovered.push(operation);
    }
    for (const choice of labels.choices) {
      const { target } = choice.doubt;
      const grant = target && grants.find((one) => one.from === 'approval' && covers(one, choice.effect, target));
      if (grant) ruling.grants.push(grant);
      else ruling.choices.push(choice);
    }
    ruling.content.push(...labels.content);
  }
  if (ruling.uncovered.length + ruling.choices.length + ruling.content.length === 0) return ruling;
  return { ...ruling, decision: labels.turn === 'stranger' ? 'deny' : 'ask' };
}
