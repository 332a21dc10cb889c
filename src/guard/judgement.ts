/** Judges one call: takes it apart, gathers the grants that bear on it, and applies the rule. It changes nothing. */
import { decide, type Labels } from './decide.ts';
import type { Context, Objection } from './flow/context.ts';
import type { Grant } from './grants/grant.ts';
import { grantsFor, type Sources, writablePaths } from './grants/sources.ts';
import { type Circumstances, commandLinesOf, type PlannedCall, planCall } from './plan/call.ts';
import { planOf } from './plan/plan.ts';
import { type Action, matchesTool, type ToolCall } from './tools/action.ts';
import { type CallRuling, explain, type Verdict } from './verdict.ts';

export interface Judgement {
  action: Action;
  planned: PlannedCall;
  ruling: CallRuling;
  context: Context;
}

/** A tool under `allow.tools` is not checked at all. */
function allowUnchecked(action: Action, context: Context): Judgement {
  const target = { kind: 'tool', value: action.tool } as const;
  const grant: Grant = { effects: [action.effect], target, from: 'policy', lasts: 'always' };
  const ruling: CallRuling = { decision: 'allow', grants: [grant], uncovered: [], choices: [], content: [] };
  const planned = { plan: planOf(), lines: commandLinesOf(action, context), isConfined: false };
  return { action, planned, ruling, context };
}

export function judge(
  call: ToolCall,
  action: Action,
  circumstances: Circumstances & Pick<Labels<Objection>, 'turn'>,
  context: Context,
): Judgement {
  if (context.policy.allow.tools.some((pattern) => matchesTool(pattern, action.tool)))
    return allowUnchecked(action, context);
  const { turn, isTainted, sources } = circumstances;
  const planned = planCall(call, action, circumstances, context);
  const { operations, ...doubts } = planned.plan;
  const ruling = decide(operations, { turn, isTainted, ...doubts }, grantsFor(operations, sources, context));
  return { action, planned, ruling, context };
}

/** The judgement in words and, for a confined command, with what it may change. */
export function verdictOf({ action, planned, ruling, context }: Judgement, sources: Sources): Verdict {
  const verdict = explain(action, planned, ruling, context);
  const [line] = planned.lines;
  if (!planned.isConfined || !line) return verdict;
  // What the line was seen to change is either covered, or is what the owner is being asked about.
  const shown = planned.plan.operations
    .filter(({ place }) => place !== 'inside')
    .flatMap(({ targets }) => targets.map(({ value }) => value));
  return { ...verdict, confined: true, writable: [...new Set([...shown, ...writablePaths(line, sources, context)])] };
}
