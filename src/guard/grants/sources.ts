/** Asks each source of grants what it gives for a call. */
import { join } from 'node:path';
import { carriesNothingPrivate } from '../flow/content.ts';
import type { Context } from '../flow/context.ts';
import { isAllowedHost, isLocalHost } from '../flow/links.ts';
import type { PlannedOperation, Subject } from '../plan/plan.ts';
import { type CommandLine, repositoryFor } from '../tools/command-line.ts';
import { type FileInfo, isListed, isSpelledOut } from '../tools/files.ts';
import { isDescribedByOwner } from '../tools/profiles/index.ts';
import { parseShell } from '../tools/shell.ts';
import { exceptionsIn, isAskedFor, isCommitAsked, isFileAsked, isFolderToEdit } from './english/granted.ts';
import type { Grant, SkillGrant } from './grant.ts';
import type { OwnersWords } from './owners-words.ts';

export interface Sources {
  /** Undefined in a turn that neither the owner nor their schedule started. */
  words: OwnersWords | undefined;
  isSchedule: boolean;
  skills(): readonly SkillGrant[];
  approvals: readonly Grant[];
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

function isInPolicy({ subject, effect }: PlannedOperation, context: Context): boolean {
  const { allow } = context.policy;
  switch (subject.type) {
    case 'file':
    case 'new-folder':
      if (effect === 'read') return isListed(allow.publicFiles, subject.file);
      // A glob never reaches a steering file: the policy has to spell its name out.
      return (subject.file.steering ? isSpelledOut : isListed)(allow.writes, subject.file);
    case 'history':
      return isHistoryListed(subject.top, context);
    case 'link':
      return isAllowedHost(subject.link, context);
    case 'action': {
      const { program } = subject.action;
      return effect === 'read' && program !== undefined && isDescribedByOwner(program, context.policy);
    }
    case 'command': {
      const { line, step } = subject;
      if (!step) return allow.commands.includes(line.text.trim());
      return !step.input && allow.commands.some((pattern) => matchesCommand(pattern, step.argv));
    }
  }
}

/** A policy that lets any file of a repository be written lets it be committed too. */
function isHistoryListed(top: FileInfo, context: Context): boolean {
  return !top.steering && isListed(context.policy.allow.writes, context.file(join(top.real, 'any-file')));
}

function isGivenBySkill(subject: Subject, effect: string, sources: Sources, context: Context): boolean {
  if (subject.type === 'link') {
    const { link } = subject;
    const isSkillsHost = !isLocalHost(link) && sources.skills().some(({ hosts }) => hosts.includes(link.host));
    return isSkillsHost && carriesNothingPrivate(link, context);
  }
  const program = subject.type === 'action' && effect === 'read' ? subject.action.program : undefined;
  return program !== undefined && sources.skills().some(({ programs }) => programs.includes(program));
}

function sourceFor(operation: PlannedOperation, sources: Sources, context: Context): Grant['from'] | undefined {
  const { subject, effect } = operation;
  const asker = sources.isSchedule ? 'schedule' : 'words';
  if (isInPolicy(operation, context)) return 'policy';
  if (subject.type === 'link' && subject.isVouchedFor) return asker;
  if (context.isStranger) return undefined;
  if (sources.words && isAskedFor(operation, sources.words, context)) return asker;
  return isGivenBySkill(subject, effect, sources, context) ? 'skill' : undefined;
}

/**
 * The grants that bear on some operations: the owner's approvals, and what the policy, the owner's words, a schedule or
 * a skill gives for exactly these. Such a grant is made only if it holds for every operation of the same name.
 */
export function grantsFor(operations: readonly PlannedOperation[], sources: Sources, context: Context): Grant[] {
  const keyOf = ({ effect, targets }: PlannedOperation): string => JSON.stringify([effect, targets[0]]);
  const needy = operations.filter(({ place }) => place !== 'inside');
  const given = [...Map.groupBy(needy, keyOf).values()].flatMap((same): Grant[] => {
    const froms = same.map((operation) => sourceFor(operation, sources, context));
    const [from, target] = [froms[0], same[0]?.targets[0]];
    if (!from || !target || froms.includes(undefined)) return [];
    return [
      { effects: [same[0]!.effect], target, from, lasts: from === 'policy' || from === 'skill' ? 'always' : 'request' },
    ];
  });
  return [...given, ...sources.approvals];
}

/** What the owner may have meant for a file or a folder: paths, and plain words that are names in the workspace. */
function namesIn({ request, earlier }: OwnersWords, context: Context): string[] {
  const messages = request.editsEarlier && earlier ? [request, earlier] : [request];
  const isThere = (word: string): boolean => context.disk?.entry(join(context.file('.').real, word)) !== undefined;
  const plain = messages.flatMap(({ words }) =>
    words
      .values()
      .take(50)
      .filter((word) => word.length < 100 && isThere(word))
      .toArray(),
  );
  return [...messages.flatMap(({ identifiers }) => identifiers), ...plain];
}

/** The real paths of the existing files and folders that a confined command may change, besides what the policy lists. */
export function writablePaths({ cwd, text }: CommandLine, sources: Sources, context: Context): string[] {
  const top = text.includes('git') ? repositoryFor(cwd, context) : undefined;
  const words = sources.words?.isOpenFor('change', true) ? sources.words : undefined;
  const named = words?.request.asks('change') ? namesIn(words, context).map((name) => context.file(name)) : [];
  // An exception cannot be cut out of a folder, so there the command gets only the files that it is seen to change.
  const isAsked = (file: FileInfo): boolean =>
    !!words &&
    file.exists &&
    !file.steering &&
    (file.isDirectory
      ? isFolderToEdit(file, words, context) && exceptionsIn(file, words, context).length === 0
      : isFileAsked(file, 'change', words, context));
  const approved = sources.approvals
    .filter(({ effects }) => effects.includes('change'))
    .flatMap(({ target: { kind, value } }) => {
      if (kind !== 'files-in') return kind === 'file' || kind === 'folder' ? [value] : [];
      const paths = context.disk?.list(value).map((name) => join(value, name)) ?? [];
      return paths.filter((path) => context.disk?.entry(path)?.kind === 'file' && !context.file(path).steering);
    });
  const commits =
    top && (isHistoryListed(top, context) || (words && !top.steering && isCommitAsked(top, words, context)));
  return [...named.filter(isAsked).map(({ real }) => real), ...approved, ...(commits ? [join(top.real, '.git')] : [])];
}
