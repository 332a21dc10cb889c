/** Takes a command line apart, for running it as it stands or for running it confined. */
import { type Context, type Objection, quote } from '../flow/context.ts';
import { parseLink } from '../flow/values.ts';
import { allowLine } from '../grants/policy.ts';
import { entryProblem } from '../grants/policy-entries.ts';
import { addedByStep } from '../tools/additions.ts';
import {
  type CommandLine,
  isKnown,
  markedFilesRunBy,
  repositoryFor,
  type Step,
  writesOf,
} from '../tools/command-line.ts';
import type { FileInfo } from '../tools/files.ts';
import { planAction } from './action.ts';
import { planChange, planHistory, planNewFolder, planRead } from './files.ts';
import { planVisits } from './links.ts';
import { objecting, type Plan, type PlannedOperation, planOf } from './plan.ts';

/** Whether the owner has said that a whole line, or one step of it, may run as it stands, whatever it does. */
export type IsGranted = (operation: PlannedOperation) => boolean;

/** The shell's `rm *` cannot be listed: as an entry it would allow every `rm`. */
function lineFor({ text }: CommandLine): string | null {
  const command = text.trim();
  return command.length > 1000 || command.endsWith(' *') || entryProblem('commands', command)
    ? null
    : allowLine('commands', command);
}

function changesDirectory({ argv: [program] }: Step): boolean {
  return program === 'cd' || program === 'pushd';
}

function planRun(line: CommandLine, step: Step | undefined, reason: string, context: Context): PlannedOperation {
  const place = context.file(line.cwd).shown;
  // What a step does depends on what is piped into it, and after `cd` so do the others: those are approved as a line.
  const standsAlone = step?.input !== 'pipe' && !line.steps?.some(changesDirectory);
  const text = step && standsAlone ? step.source : line.text.trim();
  return {
    effect: 'run',
    place: 'outside',
    targets: [{ kind: 'command', value: place === '.' ? text : `${text} (in ${place})` }],
    subject: { type: 'command', line, step },
    summary: `run ${quote(line.text)}`,
    objection: { reason, policyLine: lineFor(line) },
  };
}

/** The changes to files that a step's own words show. */
function planStepChanges(step: Step, cwd: string, context: Context): PlannedOperation[] {
  const file = (path: string): FileInfo => context.file(path, cwd);
  const added = (before: string): string[] | undefined => addedByStep(step, before);
  return [
    ...writesOf(step).map((path) => planChange(file(path), { effect: 'change', added }, context)),
    ...(step.footprint?.deletes ?? []).map((path) => planChange(file(path), { effect: 'delete' }, context)),
    ...(step.footprint?.makes ?? []).map((path) => planNewFolder(file(path), context)),
    ...(step.footprint?.commits ? [planHistory(repositoryFor(cwd, context), context)] : []),
  ];
}

function planStep(step: Step, line: CommandLine, isGranted: IsGranted, context: Context): Plan {
  const { footprint, call } = step;
  const read = (path: string): Partial<Plan> => planRead(context.file(path, line.cwd), context);
  const reason = `the owner did not give the command ${quote(step.source)}, and the agent has read ${context.taint}`;
  const run = planRun(line, step, reason, context);
  if (isGranted(run) || !isKnown(step) || (context.isStranger && (footprint?.readsMore ?? call))) {
    const redirects = planStepChanges({ ...step, footprint: undefined, call: undefined }, line.cwd, context);
    return planOf({ operations: [...redirects, run] }, ...step.reads.map(read));
  }
  return planOf(
    { operations: planStepChanges(step, line.cwd, context) },
    ...[...step.reads, ...(footprint?.reads ?? [])].map(read),
    planVisits((footprint?.fetches ?? []).map(parseLink), context),
    call ? planAction(call.action, {}, context) : {},
  );
}

/** Even `git status` runs what the configuration of the repository that it stands in tells it to. */
function checkPlace({ steps, cwd }: CommandLine, context: Context): Objection | undefined {
  const place = context.file(cwd);
  // Under the inside rule nothing can have planted a repository's configuration unasked.
  const obeysRepository = !(context.inside && place.inWorkspace) && steps?.some(({ argv }) => argv[0] === 'git');
  const dependsOnPlace = !steps?.every(isKnown) || place.steering || obeysRepository;
  if (!dependsOnPlace || place.shown === '.' || place.spellings.some((name) => context.request.mentions(name)))
    return undefined;
  return { reason: `the owner did not ask for a command to be run in ${quote(place.shown)}` };
}

/** Whether one step writes a file that a later one may run or send. */
function feedsItself({ steps = [] }: CommandLine): boolean {
  const writesFirst = steps.slice(0, -1).some((step) => writesOf(step).length > 0);
  return writesFirst && !steps.every(({ footprint }) => footprint);
}

/** Whether a file is moved or copied beside another change, so that the disk does not show where each of them lands. */
function shiftsPaths({ steps = [] }: CommandLine): boolean {
  const changing = steps.filter(
    (step) => writesOf(step).length > 0 || step.footprint?.makes || step.footprint?.deletes,
  );
  return changing.length > 1 && changing.some(({ footprint }) => footprint?.relocates);
}

/** Whether a line may copy into the workspace what a confined command is not shown, such as a key. */
function bringsIn({ steps = [], cwd }: CommandLine, context: Context): boolean {
  const reads = steps.flatMap((step) => [...step.reads, ...(step.footprint?.reads ?? [])]);
  const isOutside = (path: string): boolean => !context.file(path, cwd).inWorkspace;
  return steps.some((step) => writesOf(step).some((path) => !isOutside(path))) && reads.some(isOutside);
}

export function checkPlantedCode(line: CommandLine, context: Context): Objection | undefined {
  const [planted] = markedFilesRunBy(line, context);
  const name = planted && quote(context.file(planted.path).shown);
  return planted && { reason: `the command may run ${name}, which the agent wrote after reading untrusted text` };
}

/** For running a line as it stands, with the gateway's own rights. */
export function planUnconfined(line: CommandLine, isGranted: IsGranted, context: Context): Plan {
  const text = quote(line.text.trim());
  const isOpaque = !line.steps || (context.inside && (shiftsPaths(line) || bringsIn(line, context)));
  const reason = !isOpaque
    ? `${text} writes a file and then runs a program, which may run or send that file`
    : `what ${text} does cannot be told from its text, and the agent has read ${context.taint}`;
  const whole = planRun(line, undefined, reason, context);
  const misplaced = checkPlace(line, context);
  // An approval names the directory as well as the command, so it is the only grant that holds in this one.
  if (misplaced)
    return planOf({
      operations: [{ ...whole, subject: { type: 'command', line: { ...line, text: '' } }, objection: misplaced }],
    });
  if (!line.steps || isOpaque || feedsItself(line) || isGranted(whole)) return planOf({ operations: [whole] });
  const plan = planOf(...line.steps.map((step) => planStep(step, line, isGranted, context)));
  const suggest = (objection: Objection): Objection => ({ policyLine: lineFor(line), ...objection });
  return {
    operations: plan.operations.map((operation) => ({ ...operation, objection: suggest(operation.objection) })),
    choices: plan.choices.map(({ effect, doubt }) => ({ effect, doubt: suggest(doubt) })),
    content: plan.content.map(suggest),
  };
}

/** The confined command's `/tmp` is its own. */
function isScratch({ subject }: PlannedOperation): boolean {
  if (subject.type !== 'file' && subject.type !== 'new-folder') return false;
  return (
    !subject.file.inWorkspace && ['/tmp/', '/private/tmp/', '/dev/'].some((top) => subject.file.real.startsWith(top))
  );
}

/**
 * For running a line confined. The sandbox enforces the rule whatever the line does; this only finds the changes that it
 * would refuse, so that the owner is asked first and the command does not fail. `refused` are paths that it has refused.
 */
export function planConfined(line: CommandLine, refused: readonly string[], context: Context): Plan {
  const steps = line.steps ?? [];
  // After these, where a later step's files or repository are cannot be told.
  const moved = steps.findIndex((step) => changesDirectory(step) || step.argv.slice(0, 2).join(' ') === 'git init');
  const shown = steps
    .slice(0, moved < 0 ? undefined : moved)
    .flatMap((step) => planStepChanges(step, line.cwd, context));
  const earlier = refused.map((path) => {
    const [top = '', inGit] = `${path}/`.split('/.git/');
    const isHistory = inGit !== undefined && !inGit.startsWith('hooks/') && !inGit.startsWith('config');
    return isHistory
      ? planHistory(context.file(top), context)
      : planChange(context.file(path), { effect: 'change' }, context);
  });
  return planOf({ operations: [...shown.filter((operation) => !isScratch(operation)), ...earlier] });
}

export function refuseShell(): Plan {
  return planOf(objecting({ reason: 'only the owner may have a command run', policyLine: null }));
}
