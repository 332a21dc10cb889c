/** What an owner's answer to an `ask` gives. */
import { homedir } from 'node:os';
import { dirname, sep } from 'node:path';
import { isWithin } from '../confine/paths.ts';
import type { Ruling } from '../decide.ts';
import type { Context, Objection } from '../flow/context.ts';
import type { PlannedOperation } from '../plan/plan.ts';
import { repositoryOf } from '../tools/command-line.ts';
import { describeGrant, type Grant, type Target } from './grant.ts';
import type { Effect } from './policy.ts';

/** The wider choice that a request for approval may offer. */
export interface Offer {
  /** Completes "let it …". */
  label: string;
  grants: Grant[];
}

/** Money, access, settings and effects that are not known are approved one call at a time. */
const MAY_LAST: readonly Effect[] = ['read', 'fetch', 'send', 'change', 'delete', 'confirm'];

function approval(effects: Effect[], target: Target, lasts: Grant['lasts'] = 'conversation'): Grant {
  return { effects, target, from: 'approval', lasts };
}

/**
 * The repository that a folder belongs to; or else the folder, cut to two levels in the workspace (`packages/shop`).
 * Never the whole of the workspace or the home directory.
 */
function folderFor(folder: string, context: Context): Target {
  const isTooWide = (path: string): boolean =>
    isWithin(path, context.file('.').real) || isWithin(path, homedir()) || dirname(path) === sep;
  const top = repositoryOf(folder, context);
  if (top !== undefined && !isTooWide(top)) return { kind: 'folder', value: top };
  if (isTooWide(folder)) return { kind: 'files-in', value: folder };
  const { inWorkspace, shown } = context.file(folder);
  return { kind: 'folder', value: inWorkspace ? context.file(shown.split(sep, 2).join(sep)).real : folder };
}

function widened({ effect, place, subject, targets }: PlannedOperation, context: Context): Grant | undefined {
  const narrowest = targets.at(-1);
  if (place === 'agent' || !narrowest) return undefined;
  switch (subject.type) {
    case 'file':
    case 'new-folder':
      return approval(['change', 'delete'], folderFor(dirname(subject.file.real), context));
    case 'history': {
      const folder = folderFor(subject.top.real, context);
      return folder.kind === 'folder' ? approval(['change', 'delete'], folder) : approval([effect], narrowest);
    }
    case 'action':
      // One of the host's own tools does too many things to be approved whole.
      return MAY_LAST.includes(effect) && !(subject.action.isOwn && narrowest.kind === 'tool')
        ? approval([effect], narrowest)
        : undefined;
    case 'link':
    case 'command':
      return approval([effect], narrowest);
  }
}

function unique(grants: (Grant | undefined)[]): Grant[] {
  return [
    ...new Map(grants.filter((grant) => grant !== undefined).map((grant) => [JSON.stringify(grant), grant])).values(),
  ];
}

/** That folder, host, recipient, subcommand or exact command, for the rest of the conversation. */
export function offerFor(
  { uncovered, choices }: Ruling<PlannedOperation, Objection>,
  context: Context,
): Offer | undefined {
  const grants = unique([
    ...uncovered.map((operation) => widened(operation, context)),
    ...choices.map(({ effect, doubt }) =>
      doubt.target && MAY_LAST.includes(effect) ? approval([effect], doubt.target) : undefined,
    ),
  ]);
  // The owner has to be able to read all of what they would agree to.
  const label = grants
    .map(describeGrant)
    .join(', and ')
    .replaceAll(context.file('.').real + sep, '');
  return grants.length > 0 && label.length <= 200 ? { label, grants } : undefined;
}

/** What a plain "yes" gives: the same file or link again in this turn, so that one thing is asked about once. */
export function grantsForTurn({ uncovered }: Ruling<PlannedOperation, Objection>): Grant[] {
  const isRepeatable = ({ place, subject }: PlannedOperation): boolean =>
    place !== 'agent' && subject.type !== 'action' && subject.type !== 'command';
  return unique(
    uncovered.filter(isRepeatable).map(({ effect, targets: [first] }) => first && approval([effect], first, 'turn')),
  );
}
