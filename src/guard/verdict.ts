import type { Ruling } from './decide.ts';
import type { Context, Objection } from './flow/context.ts';
import { type Offer, offerFor } from './grants/approvals.ts';
import { describeUse } from './grants/grant.ts';
import { allowLine } from './grants/policy.ts';
import type { PlannedCall } from './plan/call.ts';
import type { PlannedOperation } from './plan/plan.ts';
import type { Action } from './tools/action.ts';

export interface Decision {
  decision: 'allow' | 'ask' | 'deny';
  reason: string;
  /** The line of policy that would allow the call. */
  policyLine?: string | undefined;
}

/** A decision, with all that a host needs to carry it out. Its texts quote the model and strangers as they are. */
export interface Verdict extends Decision {
  /** For an `allow` that is not inside: the grants that cover it. */
  grant?: string | undefined;
  /** For an `ask`. It completes "the agent wants to …". */
  summary?: string | undefined;
  /** For an `ask`: the untrusted text that the call most likely came from. */
  source?: string | undefined;
  offer?: Offer | undefined;
  /** The command has to run confined: at once, or for an `ask`, once it is approved. */
  confined?: true | undefined;
  /** With `confined`: the real paths of the existing files and folders that it may change. `REPO/.git` is its history. */
  writable?: string[] | undefined;
}

export type CallRuling = Ruling<PlannedOperation, Objection>;

/** A doubt about an argument tells the owner more than that the tool was not asked for, so it comes first. */
function objectionsOf({ uncovered, choices, content }: CallRuling): Objection[] {
  const isOfTool = ({ subject }: PlannedOperation): boolean => subject.type === 'action';
  return [
    ...choices.map(({ doubt }) => doubt),
    ...uncovered.filter((operation) => !isOfTool(operation)).map(({ objection }) => objection),
    ...content,
    ...uncovered.filter(isOfTool).map(({ objection }) => objection),
  ];
}

function summaryOf(action: Action, { plan, lines: [line], isConfined }: PlannedCall, ruling: CallRuling): string {
  const shown = ruling.uncovered.length > 0 ? ruling.uncovered : plan.operations;
  const summaries = [...new Set(shown.map(({ summary }) => summary))];
  const more = summaries.length > 3 ? `, and ${summaries.length - 3} more` : '';
  const isRun = ruling.content.includes(plan.plantedCode!) || shown.some(({ subject }) => subject.type === 'command');
  if (line && !isConfined && (isRun || summaries.length === 0))
    return `run "${line.text.trim().slice(0, 400)}" with full access`;
  return summaries.length === 0 ? `use ${action.tool}` : `${summaries.slice(0, 3).join(' and ')}${more}`;
}

/** Puts a ruling into words. */
export function explain(action: Action, planned: PlannedCall, ruling: CallRuling, context: Context): Verdict {
  const [objection] = objectionsOf(ruling);
  if (!objection) {
    const grant = [...new Set(ruling.grants.map(describeUse))].join('; ').slice(0, 1000) || undefined;
    if (planned.isConfined) return { decision: 'allow', reason: 'it runs confined', grant };
    const isClean = context.taint === undefined;
    const reason = context.inside && !grant ? 'it stays inside' : "it keeps to the owner's request and policy";
    return { decision: 'allow', reason: isClean ? 'nothing untrusted has been read' : reason, grant };
  }
  return {
    decision: ruling.decision,
    reason: objection.reason,
    policyLine: objection.policyLine === null ? undefined : (objection.policyLine ?? allowLine('tools', action.tool)),
    summary: summaryOf(action, planned, ruling),
    source: context.taint,
    offer: ruling.decision === 'ask' ? offerFor(ruling, context) : undefined,
  };
}
