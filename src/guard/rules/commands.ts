import { basename, sep } from 'node:path';
import { allowLine } from '../grants/policy.ts';
import { entryProblem } from '../grants/policy-entries.ts';
import { type Footprint, footprintOf, scriptOf } from '../tools/programs.ts';
import { parseShell, type SimpleCommand } from '../tools/shell.ts';
import { parseLink, positionsOf } from '../flow/values.ts';
import { type Context, firstObjection, type Objection, quote } from '../flow/context.ts';
import { checkRead, checkWrite, DOCUMENT, isMarked } from './files.ts';
import { checkVisits } from '../flow/links.ts';

/** One program of a command line, with the directory that it starts in. */
export interface Step extends SimpleCommand {
  cwd: string;
  footprint: Footprint | undefined;
}

export interface CommandLine {
  text: string;
  cwd: string;
  /** Undefined unless the whole line is literal. */
  steps: Step[] | undefined;
}

export function analyseCommand(text: string, directory: string, context: Pick<Context, 'file'>): CommandLine {
  const start = context.file(directory).real;
  const commands = context.file(directory).isAmbiguous ? undefined : parseShell(text);
  const [first] = commands ?? [];
  // Only a leading `cd DIR &&` says for certain where the rest runs. Any other `cd` is an unknown program.
  const moves =
    first?.argv.length === 2 &&
    first.argv[0] === 'cd' &&
    first.writes.length === 0 &&
    !first.argv[1]?.startsWith('-') &&
    /^\s*&&[^;\n]*$/.test(text.trim().slice(first.source.length)) &&
    !text.includes('||');
  const cwd = moves ? context.file(first.argv[1] ?? '', start).real : start;
  const steps = commands?.slice(moves ? 1 : 0).map((command) => ({
    ...command,
    cwd,
    footprint: footprintOf(command.argv, (path) => context.file(path, cwd).isDirectory),
  }));
  return { text, cwd, steps };
}

export function filesWrittenBy({ steps = [], cwd }: CommandLine, context: Pick<Context, 'file'>): string[] {
  return steps
    .flatMap((step) => [...step.writes, ...(step.footprint?.writes ?? [])])
    .map((path) => context.file(path, cwd).real);
}

/** Whether a command line takes in a stranger's text by itself: from the web, or from a marked file. */
export function readsOutside({ steps = [], cwd }: CommandLine, context: Context): boolean {
  const reads = steps.flatMap((step) => [...step.reads, ...(step.footprint?.reads ?? [])]);
  return (
    steps.some(({ footprint }) => footprint?.fetches) ||
    reads.some((path) => isMarked(context.file(path, cwd), context))
  );
}

/** Marked files that a command line might run: those that it names, and any code under its directory. */
export function markedFilesRunBy(line: CommandLine, context: Context): string[] {
  if (line.steps?.every((step) => step.footprint)) return [];
  const words = line.steps?.flatMap((step) => [...step.argv, ...step.reads]).join(' ') ?? '';
  const isNamed = (path: string): boolean =>
    positionsOf(basename(path), `${line.text} ${words}`.replaceAll('/', ' ')).length > 0;
  return [...context.marked.keys()].filter(
    (path) => (isNamed(path) || (!DOCUMENT.test(path) && path.startsWith(line.cwd + sep))) && context.file(path).exists,
  );
}

/** A pattern's words must match one by one. A last `*` stands for any further arguments. */
function matchesCommand(pattern: string, argv: string[]): boolean {
  const isOpen = pattern.endsWith(' *');
  const words = parseShell(isOpen ? pattern.slice(0, -2) : pattern);
  const expected = words?.length === 1 ? words[0]?.argv : undefined;
  return (
    !!expected && (isOpen || argv.length === expected.length) && expected.every((word, index) => word === argv[index])
  );
}

function isWanted(step: Step, context: Context): boolean {
  const { policy, request } = context;
  if (request.dictates(step.argv.join(' ')) && step.argv.every((word) => !/\s/.test(word))) return true;
  if (policy.allow.commands.some((pattern) => matchesCommand(pattern, step.argv))) return true;
  const script = scriptOf(step.argv);
  return script !== undefined && request.targetsFile(context.file(script, step.cwd).spellings, 'run');
}

function checkStep(step: Step, context: Context): Objection | undefined {
  const { footprint, cwd } = step;
  const write = (effect: 'change' | 'delete') => (path: string) =>
    checkWrite(context.file(path, cwd), { effect }, context);
  const redirected =
    firstObjection(step.writes, write('change')) ??
    firstObjection(step.reads, (path) => checkRead(context.file(path, cwd), context));
  if (redirected) return redirected;
  // What is fed to a program can be a program too, so the owner's word for the bare command does not cover it.
  if (!step.isFed && isWanted(step, context)) return undefined;
  if (!footprint || (context.isStranger && footprint.roams)) {
    return {
      reason: `the owner did not give the command ${quote(step.source)}, and the agent has read ${context.taint}`,
    };
  }
  const makes = (footprint.makes ?? []).filter((path) => {
    const folder = context.file(path, cwd);
    return folder.steering || !folder.inWorkspace || !context.request.asks('change');
  });
  return (
    firstObjection(footprint.reads ?? [], (path) => checkRead(context.file(path, cwd), context)) ??
    firstObjection([...(footprint.writes ?? []), ...makes], write('change')) ??
    firstObjection(footprint.deletes ?? [], write('delete')) ??
    checkVisits((footprint.fetches ?? []).map(parseLink), context)
  );
}

/** The shell's `rm *` cannot be listed: as an entry it would allow every `rm`. */
function lineFor(command: string): string | null {
  return command.endsWith(' *') || entryProblem('commands', command) ? null : allowLine('commands', command);
}

export function checkCommand(line: CommandLine, context: Context): Objection | undefined {
  const { request, policy } = context;
  const text = line.text.trim();
  const place = context.file(line.cwd);
  const isKnown = line.steps?.every((step) => step.footprint) ?? false;
  // Even `git status` runs what the configuration of the repository that it stands in tells it to.
  const dependsOnPlace = !isKnown || place.steering || line.steps?.some(({ argv }) => argv[0] === 'git');
  if (dependsOnPlace && place.shown !== '.' && !place.spellings.some((name) => request.mentions(name))) {
    return { reason: `the owner did not ask for a command to be run in ${quote(place.shown)}` };
  }
  if (request.dictates(text) || policy.allow.commands.includes(text)) return undefined;
  if (!line.steps) {
    return {
      reason: `what ${quote(text)} does cannot be told from its text, and the agent has read ${context.taint}`,
      policyLine: lineFor(text),
    };
  }
  const writesFirst = line.steps.slice(0, -1).some((step) => step.writes.length > 0 || step.footprint?.writes);
  if (writesFirst && !isKnown)
    return {
      reason: `${quote(text)} writes a file and then runs a program, which may run that file`,
      policyLine: lineFor(text),
    };
  const objection = firstObjection(line.steps, (step) => checkStep(step, context));
  return objection && { policyLine: lineFor(text), ...objection };
}
