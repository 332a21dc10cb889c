import { basename, dirname, join, sep } from 'node:path';
import type { Context } from '../flow/context.ts';
import { positionsOf } from '../flow/values.ts';
import type { FileInfo } from './files.ts';
import { isDescribedByOwner, profileOf } from './profiles/index.ts';
import { describeProgramCall, type ProgramCall } from './program-call.ts';
import { type Footprint, footprintOf } from './programs.ts';
import { commandsShownIn, parseShell, type SimpleCommand } from './shell.ts';
import { isWithin } from '../confine/paths.ts';

/** Text that no program runs unless it is told to. */
export const DOCUMENT =
  /(?<!requirements[\w-]{0,40}|constraints|cmakelists)\.(?:md|txt|csv|tsv|log|rst|pdf|png|jpe?g|ics)$/i;
/** Subcommands that need the network, of programs that mostly do not. */
const NETWORK_COMMAND =
  /^(?:curl|wget|ssh|scp|openclaw|git (?:push|pull|fetch|clone|ls-remote)|(?:npm|pnpm|yarn|bun|pip3?|uv|cargo|gem|brew) (?:install|i|ci|add|sync|update|publish))(?: |$)/;
const UNQUOTED_QUERY = /^curl(?: -\w+)* (https?:(?=\/\/[\w.-]+\/)|[\w.-]+)\/[\w./+%,-]*(?=\?\w+=)/;
const MAX_STEPS = 200;

/** One program of a command line. It is known if it has a footprint or is a profiled program's call. */
export interface Step extends SimpleCommand {
  footprint: Footprint | undefined;
  call: ProgramCall | undefined;
}

export interface CommandLine {
  text: string;
  /** The real path of the directory that its steps start in. */
  cwd: string;
  /** Undefined unless the whole line is literal. */
  steps: Step[] | undefined;
}

export function isKnown({ footprint, call }: Step): boolean {
  return footprint !== undefined || call !== undefined;
}

function describeStep(command: SimpleCommand, cwd: string, context: Context): Step {
  const { policy, inside } = context;
  const [program = ''] = command.argv;
  const file = (path: string) => context.file(path, cwd);
  const found = footprintOf(command.argv, (path) => file(path).isDirectory);
  const footprint = found?.needsInsideRule && !inside ? undefined : found;
  const profile = !footprint && (inside || isDescribedByOwner(program, policy)) && profileOf(program, policy);
  const files = {
    locate: (path: string) => (file(path).isAmbiguous ? path : file(path).real),
    knownText: (path: string) => context.knownText(file(path).real),
  };
  return { ...command, footprint, call: profile ? describeProgramCall(command, profile, files) : undefined };
}

/** In `curl wttr.in/Oslo?format=3` the `?` is a glob, which the shell leaves as it is if there is no folder `wttr.in`. */
function withQueryEscaped(text: string, cwd: string, context: Context): string {
  const [start, folder] = (context.inside && UNQUOTED_QUERY.exec(text)) || [];
  return start && folder && !context.file(folder, cwd).exists ? `${start}\\${text.slice(start.length)}` : text;
}

/** Where a line's commands run, if it says so for certain: by a leading `cd DIR &&`, or by `git -C DIR` throughout. */
function movedTo(commands: SimpleCommand[]): { directory: string; rest: SimpleCommand[]; byGit: boolean } | undefined {
  const [first, ...rest] = commands;
  const [program, operand = '-', directory = '-'] = first?.argv ?? [];
  if (program === 'cd') {
    const isPlain = first?.argv.length === 2 && !operand.startsWith('-') && first.writes.length === 0;
    const guardsRest = rest.length > 0 && rest.every(({ isConditional }) => isConditional);
    return isPlain && guardsRest ? { directory: operand, rest, byGit: false } : undefined;
  }
  const isGitThere = ({ argv, reads, writes }: SimpleCommand): boolean =>
    argv[0] === 'git' && argv[1] === '-C' && argv[2] === directory && reads.length + writes.length === 0;
  if (!first || !commands.every(isGitThere)) return undefined;
  return { directory, rest: commands.map((one) => ({ ...one, argv: one.argv.toSpliced(1, 2) })), byGit: true };
}

export function analyseCommand(text: string, directory: string, context: Context): CommandLine {
  const start = context.file(directory);
  const commands = start.isAmbiguous ? undefined : parseShell(withQueryEscaped(text, start.real, context));
  if (!commands || commands.length > MAX_STEPS) return { text, cwd: start.real, steps: undefined };
  const lineIn = (cwd: string, some: SimpleCommand[]) => ({
    text,
    cwd,
    steps: some.map((command) => describeStep(command, cwd, context)),
  });
  const moved = movedTo(commands);
  const target = moved && context.file(moved.directory, start.real);
  if (moved && target && !target.isAmbiguous) {
    const line = lineIn(target.real, moved.rest);
    // An unknown step keeps its own words, by which the policy or the owner may have allowed it.
    if (!moved.byGit || (context.inside && line.steps.every(isKnown))) return line;
  }
  return lineIn(start.real, commands);
}

export function writesOf({ writes, footprint, call }: Step): string[] {
  return [...writes, ...(footprint?.writes ?? []), ...(call?.writes ?? [])];
}

/** Whether a line needs the network or a login, so that it would only fail if it ran confined. */
export function reachesOut({ text, steps }: CommandLine, { policy }: Context): boolean {
  return (steps?.map(({ argv }) => argv) ?? commandsShownIn(text)).some((argv) => {
    const [program = ''] = argv;
    if (argv.includes('--help') || (argv.length === 2 && argv[1] === '--version')) return false;
    const subcommand = argv[argv[1] === '-C' ? 3 : 1] ?? '';
    return NETWORK_COMMAND.test(`${program} ${subcommand}`) || (program !== 'git' && !!profileOf(program, policy));
  });
}

/** Whether a command line takes in a stranger's text by itself: from the web or a service, or from a marked file. */
export function readsOutside({ steps = [], cwd }: CommandLine, context: Context): boolean {
  const reads = steps.flatMap((step) => [...step.reads, ...(step.footprint?.reads ?? [])]);
  return (
    steps.some(({ footprint, call }) => footprint?.fetches ?? call) ||
    reads.some((path) => context.isMarked(context.file(path, cwd)))
  );
}

/** The top folder of the Git repository that holds a real path, if there is one. */
export function repositoryOf(path: string, { disk }: Context): string | undefined {
  for (let folder = path; ; folder = dirname(folder)) {
    if (disk?.entry(join(folder, '.git'))) return folder;
    if (folder === dirname(folder)) return undefined;
  }
}

/** The repository that a command starts in. Where none can be seen, the workspace stands for it. */
export function repositoryFor(cwd: string, context: Context): FileInfo {
  return context.file(repositoryOf(cwd, context) ?? (context.file(cwd).inWorkspace ? '.' : cwd));
}

/** A hook is the owner's, but what it runs, such as the tests, may not be. */
function mayRunHooks({ argv, footprint, call }: Step, cwd: string, context: Context): boolean {
  const usesGit = footprint ? footprint.commits : argv[0] === 'git' || call?.action.tool === 'gh pr create';
  const top = usesGit ? repositoryOf(cwd, context) : undefined;
  if (top === undefined) return false;
  const config = context.disk?.text(join(top, '.git', 'config'));
  const hooks = context.disk?.list(join(top, '.git', 'hooks')) ?? [];
  return (config?.toLowerCase().includes('hookspath') ?? true) || hooks.some((name) => !name.endsWith('.sample'));
}

/** The folders whose code a line may run: its own directory, the project round that, and the folders that it names. */
function foldersReachedBy({ text, steps, cwd }: CommandLine, context: Context): string[] {
  const workspace = context.file('.').real;
  // A folder that holds the whole workspace, or more, says nothing of what a command in it runs.
  const isNarrow = (folder: string): boolean => !isWithin(folder, workspace);
  const shown = steps?.flatMap(({ argv, reads }) => [...argv, ...reads]) ?? commandsShownIn(text).flat();
  const named = shown
    .slice(0, 40)
    .filter((word) => word.length < 200)
    .map((word) =>
      word
        .slice(word.indexOf('=') + 1)
        .replaceAll('"', '')
        .replaceAll("'", ''),
    )
    .filter((word) => word !== '' && !word.startsWith('-'))
    .map((word) => context.file(word, cwd))
    .filter(({ isDirectory }) => isDirectory)
    .map(({ real }) => real);
  const projectOf = (folder: string): string => {
    const top = repositoryOf(folder, context);
    if (top !== undefined && isNarrow(top)) return top;
    // Tools look upwards for their project, which without a repository of its own may be any folder on the way.
    const { inWorkspace, shown: inner } = context.file(folder);
    return context.inside && inWorkspace ? context.file(inner.split(sep, 1).join()).real : folder;
  };
  return [cwd, ...[cwd, ...named].map(projectOf).filter(isNarrow)];
}

/** Marked files that a command line might run: those that it names, and any code in the folders that it reaches. */
export function* markedFilesRunBy(line: CommandLine, context: Context): Generator<{ path: string; isNamed: boolean }> {
  const { steps, cwd } = line;
  const onlyPulls = ({ argv }: Step): boolean => context.inside && argv.join(' ') === 'git pull';
  if (steps?.every((step) => (isKnown(step) || onlyPulls(step)) && !mayRunHooks(step, cwd, context))) return;
  const words = steps?.flatMap((step) => [...step.argv, ...step.reads]) ?? [];
  const text = `${line.text} ${words.join(' ')}`.replaceAll('/', ' ');
  const folders = foldersReachedBy(line, context);
  for (const path of context.marked.keys()) {
    const isNamed = positionsOf(basename(path), text).length > 0;
    const isBeneath = folders.some((folder) => isWithin(folder, path)) && !DOCUMENT.test(path);
    if ((isNamed || isBeneath) && context.file(path).exists) yield { path, isNamed };
  }
}
