import { dirname, sep } from 'node:path';
import { type FileInfo, isListed, isSpelledOut } from '../tools/files.ts';
import { allowLine } from '../grants/policy.ts';
import { type Context, type Objection, quote } from '../flow/context.ts';

/** Text that no program runs unless it is told to. */
export const DOCUMENT =
  /(?<!requirements[\w-]*|constraints|cmakelists)\.(?:md|txt|csv|tsv|log|rst|pdf|png|jpe?g|ics)$/i;

export function isMarked(file: FileInfo, { marked }: Context): boolean {
  return [...marked.keys()].includes(file.real);
}

export function checkRead(file: FileInfo, context: Context): Objection | undefined {
  if (!context.isStranger) return undefined;
  if (isMarked(file, context))
    return {
      reason: `${quote(file.shown)} was written after the agent read untrusted text, and may hold private data`,
    };
  if (!file.steering && file.inWorkspace && isListed(context.policy.allow.publicFiles, file)) return undefined;
  return {
    reason: `${quote(file.shown)} is the owner's, and the person asking is not the owner`,
    policyLine: file.steering || !file.inWorkspace ? undefined : allowLine('publicFiles', file.shown),
  };
}

function isInNamedFolder(file: FileInfo, context: Context): boolean {
  const folder = context.file(dirname(file.real));
  const spellings = folder.spellings.flatMap((name) => (name.includes(sep) ? [name, `${name}/`] : [`${name}/`]));
  return folder.shown !== '.' && context.request.targetsFile(spellings, 'change');
}

/** `text` is what would be written, where that is known. */
export function checkWrite(
  file: FileInfo,
  change: { effect: 'change' | 'delete'; text?: string | undefined },
  context: Context,
): Objection | undefined {
  const { policy, request, taint } = context;
  const isNamed = request.targetsFile(file.spellings, change.effect);
  const policyLine = allowLine('writes', file.shown);
  if (file.steering) {
    const text = change.text?.replace(/^[\s*-]+/, '').trim();
    // A glob never reaches a steering file: the policy has to spell its name out.
    if (
      isSpelledOut(policy.allow.writes, file) ||
      (isNamed && text && text.length >= 12 && request.text.includes(text))
    )
      return undefined;
    return { reason: `${quote(file.shown)} steers the agent, and the agent has read ${taint}`, policyLine };
  }
  if (isNamed || isListed(policy.allow.writes, file)) return undefined;
  if (!file.exists && change.effect === 'change') {
    if (isInNamedFolder(file, context)) return undefined;
    const isPicked =
      context.ledger.inProse(file.shown) && !context.said.some((message) => message.mentions(file.shown));
    if (file.inWorkspace && request.leavesFileOpen && DOCUMENT.test(file.real) && !isPicked) return undefined;
  }
  const verb = change.effect === 'delete' ? 'deleted' : 'written';
  return {
    reason: `the owner did not ask for ${quote(file.shown)} to be ${verb}, and the agent has read ${taint}`,
    policyLine,
  };
}
