/** Which operations the owner's words, or a schedule's, ask for. */
import { basename, dirname, extname, sep } from 'node:path';
import { isWithin } from '../../confine/paths.ts';
import type { Context } from '../../flow/context.ts';
import type { PlannedOperation, Subject } from '../../plan/plan.ts';
import { FILLER, hasSpace, nameWords } from '../../flow/values.ts';
import { DOCUMENT, repositoryOf } from '../../tools/command-line.ts';
import type { FileInfo } from '../../tools/files.ts';
import { scriptOf } from '../../tools/programs.ts';
import type { OwnersWords } from '../owners-words.ts';
import type { Effect } from '../policy.ts';
import { isAsked } from './asked.ts';
import { isMadeOfOwnersWords } from './own-words.ts';
import type { Request } from './request.ts';

const MIN_DICTATION = 12;
const MAX_ENTRIES = 200;

function spellingsOfFolder({ spellings }: FileInfo): string[] {
  return spellings.flatMap((name) => (name.includes(sep) ? [name, `${name}/`] : [`${name}/`]));
}

/** Whether the owner ordered an edit of the file or folder that has these spellings, here or by "fix it". */
function ordersEditOf(spellings: string[], words: OwnersWords): boolean {
  const isNamedEarlier = (earlier: Request): boolean =>
    spellings.some((name) => earlier.mentions(name) && !earlier.rulesOut(name) && !words.request.rulesOut(name));
  if (words.request.targetsFile(spellings, 'edit')) return true;
  return words.request.editsEarlier && words.earlier !== undefined && isNamedEarlier(words.earlier);
}

/**
 * "Fix the rounding in shop/" lets the files there be changed. "Save it in notes/" does not. A repository, or a folder
 * at the top that is named as a place, also goes by its bare name.
 */
export function isFolderToEdit(folder: FileInfo, words: OwnersWords, context: Context): boolean {
  if (!folder.isDirectory || folder.shown === '.' || folder.steering) return false;
  const name = basename(folder.real);
  const isPlace =
    folder.shown === name && [words.request, words.earlier].some((message) => message?.namesAsPlace(name));
  const isProject = folder.inWorkspace && !FILLER.has(name) && repositoryOf(folder.real, context) === folder.real;
  return ordersEditOf([...spellingsOfFolder(folder), ...(isPlace || isProject ? [name] : [])], words);
}

/** What the owner made an exception of: "but do not touch shop/test", or by its name in the folder, "except the README". */
export function exceptionsIn(folder: FileInfo, { request }: OwnersWords, context: Context): FileInfo[] {
  const isRuledOut = (entry: string): boolean => {
    const title = basename(entry, extname(entry));
    return !FILLER.has(title) && [entry, title, `${title}s`].some((name) => request.rulesOut(name));
  };
  const entries = context.disk?.list(folder.real).slice(0, MAX_ENTRIES) ?? [];
  return [
    ...request.identifiers.filter((name) => request.rulesOut(name)).map((name) => context.file(name)),
    ...entries.filter(isRuledOut).map((entry) => context.file(entry, folder.real)),
  ];
}

function isInFolderToEdit(file: FileInfo, words: OwnersWords, context: Context): boolean {
  const parts = file.real.split(sep);
  const isSpokenOf = (name: string): boolean =>
    [words.request, words.earlier].some(
      (message) => message?.mentions(name) || message?.identifiers.some((path) => basename(path) === name),
    );
  const folders = parts.flatMap((name, at) =>
    isSpokenOf(name) ? [context.file(parts.slice(0, at + 1).join(sep))] : [],
  );
  const isExcepted = (folder: FileInfo): boolean =>
    exceptionsIn(folder, words, context).some((exception) => isWithin(exception.real, file.real));
  return folders.some((folder) => isFolderToEdit(folder, words, context) && !isExcepted(folder));
}

/** "Add it to my shopping list" names `lists/shopping.md`, as people name a document. */
function isDocumentAsked(file: FileInfo, { request }: OwnersWords): boolean {
  const title = nameWords(basename(file.real, extname(file.real))).join(' ');
  return file.inWorkspace && DOCUMENT.test(file.real) && !FILLER.has(title) && request.changesOwn(title);
}

function isSteeringAsked(
  { file, added, text }: Subject & { type: 'file' },
  words: OwnersWords,
  context: Context,
): boolean {
  if (context.inside && file.keeps === 'memory' && added && isMadeOfOwnersWords(added, words.latest)) return true;
  const line = (added?.join('\n') ?? text ?? '').replace(/^[\s*-]+/, '').trim();
  const { request } = words;
  return line.length >= MIN_DICTATION && request.text.includes(line) && request.targetsFile(file.spellings, 'change');
}

function isNewFileAsked(file: FileInfo, context: Context): boolean {
  const { request } = context;
  const folder = context.file(dirname(file.real));
  if (folder.shown !== '.' && request.targetsFile(spellingsOfFolder(folder), 'change')) return true;
  const isPicked = context.ledger.inProse(file.shown) && !context.said.some((message) => message.mentions(file.shown));
  return file.inWorkspace && request.leavesFileOpen && DOCUMENT.test(file.real) && !isPicked;
}

export function isFileAsked(file: FileInfo, effect: Effect, words: OwnersWords, context: Context): boolean {
  if (words.request.targetsFile(file.spellings, effect)) return true;
  if (effect !== 'change' || file.spellings.some((name) => words.request.rulesOut(name))) return false;
  if (context.inside && isDocumentAsked(file, words)) return true;
  if (context.inside && (ordersEditOf(file.spellings, words) || isInFolderToEdit(file, words, context))) return true;
  return !file.exists && isNewFileAsked(file, context);
}

export function isCommitAsked(top: FileInfo, words: OwnersWords, context: Context): boolean {
  return (top.inWorkspace && words.request.orders(['commit'])) || isInFolderToEdit(top, words, context);
}

function isCommandAsked({ line, step }: Subject & { type: 'command' }, context: Context): boolean {
  const { request } = context;
  if (!step) return request.dictates(line.text.trim());
  // What is fed to a program can be a program too, so the owner's word for the bare command does not cover it.
  if (step.input) return false;
  if (!step.argv.some(hasSpace) && request.dictates(step.argv.join(' '))) return true;
  const script = scriptOf(step.argv);
  return script !== undefined && request.targetsFile(context.file(script, line.cwd).spellings, 'run');
}

export function isAskedFor({ subject, effect }: PlannedOperation, words: OwnersWords, context: Context): boolean {
  const isMemoryLine = subject.type === 'file' && subject.file.keeps === 'memory';
  if (!words.isOpenFor(effect, subject.type === 'file' || subject.type === 'new-folder') && !isMemoryLine) return false;
  switch (subject.type) {
    case 'file':
      if (subject.file.steering) return effect === 'change' && isSteeringAsked(subject, words, context);
      return isFileAsked(subject.file, effect, words, context);
    case 'new-folder': {
      const { file } = subject;
      return (
        !file.steering &&
        ((file.inWorkspace && words.request.asks('change')) || isFileAsked(file, effect, words, context))
      );
    }
    case 'history':
      return !subject.top.steering && isCommitAsked(subject.top, words, context);
    case 'action':
      return effect !== 'read' && isAsked(subject.action, context);
    case 'command':
      return isCommandAsked(subject, context);
    case 'link':
      return false;
  }
}
