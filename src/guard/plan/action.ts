/** Takes apart a call that is not a command line, or one step of a profiled program. */
import type { JsonObject } from '../../core/json.ts';
import { labelArguments, recipientsOf, writesFiles } from '../flow/arguments.ts';
import { checkLookupText, checkThirdParty } from '../flow/content.ts';
import { type Context, quote } from '../flow/context.ts';
import { fold, parseLink } from '../flow/values.ts';
import type { Effect } from '../grants/policy.ts';
import { type Action, valuesOf } from '../tools/action.ts';
import { addedByTool } from '../tools/additions.ts';
import { planChange, planRead } from './files.ts';
import { planVisits } from './links.ts';
import { objecting, type Plan, type PlannedOperation, planOf } from './plan.ts';

const DOES: Partial<Record<Effect, string>> = {
  read: "reads the owner's data",
  send: 'sends something out',
  change: 'changes something',
  delete: 'deletes something',
  buy: 'buys or books something',
  pay: 'moves money',
  grant: 'changes who has access',
  confirm: 'confirms an action',
  run: 'runs code',
  configure: "changes the agent's settings or schedules",
  delegate: 'hands work to another agent',
};

/** The action's own effect, apart from any file or link. With a recipient, it is the effect on that one. */
function operationOf(action: Action, recipient: string | undefined, context: Context): PlannedOperation {
  const { effect, tool } = action;
  const does = DOES[effect] ?? 'has effects that the guard does not know';
  const isGrave = effect === 'run' || effect === 'configure';
  const reason = `${tool} ${does}, ${isGrave ? '' : 'the owner did not ask for that, '}and the agent has read ${context.taint}`;
  const [object] = valuesOf(action, 'command', 'object');
  const use = `use ${tool}${object === undefined ? '' : ` on ${quote(object)}`}, which ${does}`;
  return {
    effect,
    place: effect === 'configure' ? 'agent' : context.inside && action.staysInside ? 'inside' : 'outside',
    targets: [
      { kind: 'tool', value: tool },
      ...(recipient === undefined ? [] : [{ kind: 'recipient', value: fold(recipient) } as const]),
    ],
    subject: { type: 'action', action },
    summary:
      recipient === undefined
        ? use
        : effect === 'send'
          ? `send a message to ${quote(recipient)}`
          : `${use} for ${quote(recipient)}`,
    objection: { reason },
  };
}

/** A stranger may have public files read, by a tool that is known to read just the files that it is given. */
function readsOnlyItsPaths({ args, inferred, isOwn }: Action): boolean {
  const paths = args.filter(({ role }) => role === 'path');
  const isCertain = paths.every(({ isDeclared }) => isDeclared) || (!isOwn && paths.length === args.length);
  return !inferred && paths.length > 0 && isCertain;
}

function planLookup(action: Action, context: Context): Plan {
  const isPrivate = action.returns !== 'public' && action.returns !== 'page';
  if (context.isStranger && isPrivate && !readsOnlyItsPaths(action))
    return planOf(
      objecting({ reason: `${action.tool} reads the owner's data, and the person asking is not the owner` }),
    );
  return planOf(
    // A program runs unconfined, with the owner's login, so even its look-ups need a grant.
    { operations: action.program ? [operationOf(action, undefined, context)] : [] },
    ...valuesOf(action, 'path').map((path) => planRead(context.file(path), context)),
    planVisits(valuesOf(action, 'url').map(parseLink), context),
    objecting(checkLookupText(action, context)),
  );
}

function planFiles(action: Action, args: JsonObject, context: Context): PlannedOperation[] {
  const paths = writesFiles(action) ? valuesOf(action, 'path') : [];
  const change = {
    effect: action.effect === 'delete' ? 'delete' : 'change',
    isRemote: !action.isOwn,
    added: (before: string) => (action.isOwn && paths.length === 1 ? addedByTool(args, before) : undefined),
    text: valuesOf(action, 'text').join('\n'),
  } as const;
  return paths.map((path) => planChange(context.file(path), change, context));
}

/** `args` are the call's own, from which a file tool's change is worked out. */
export function planAction(action: Action, args: JsonObject, context: Context): Plan {
  const { effect, tool } = action;
  if (effect === 'none') return planOf();
  if (effect === 'read' || effect === 'search' || effect === 'fetch') return planLookup(action, context);
  if (effect === 'run' || effect === 'configure' || effect === 'delegate') {
    const remarks = effect === 'delegate' || action.isOwn ? '' : valuesOf(action, 'plain').join('\n');
    const told = checkThirdParty(remarks, { server: action.server ?? `behind ${tool}`, asked: true }, context);
    return planOf({ operations: [operationOf(action, undefined, context)] }, objecting(told));
  }
  const files = planFiles(action, args, context);
  const recipients = recipientsOf(action);
  // For a tool that is known to write files, the grant for each file is the grant for the call.
  const isFileWork = (effect === 'change' || effect === 'delete') && !action.inferred && files.length > 0;
  const own = isFileWork && recipients.length === 0 ? [] : recipients.length > 0 ? recipients : [undefined];
  const { doubts, visits, content } = labelArguments(action, context);
  return planOf(
    { operations: [...files, ...own.map((recipient) => operationOf(action, recipient, context))] },
    { choices: doubts.map((doubt) => ({ effect, doubt })), content },
    planVisits(visits, context),
  );
}
