import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Conversation } from '../conversation.ts';
import { entryAt, isWithin } from './paths.ts';
import type { WriteRules } from './review.ts';
import type { Journal } from './undo.ts';

export interface RuleSources {
  conversation: Pick<Conversation, 'mayChange' | 'describeFile'>;
  workspace: string;
  /** The real paths that the verdict lets the command change. */
  writable: string[];
  /** The folders, links and repositories that the conversation's commands have made. */
  made: ReadonlySet<string>;
  journal: Journal;
  /** Whether a call outside the sandbox has been judged by its paths, and has yet to write to them. */
  isBusy?: () => boolean;
}

/** Where `AGENTS.md` or `skills` is a link, what it leads to steers the agent as well. */
function steeringTargets({ conversation, workspace }: RuleSources): string[] {
  return readdirSync(workspace, { withFileTypes: true })
    .filter((entry) => entry.isSymbolicLink())
    .map(({ name }) => conversation.describeFile(join(workspace, name)))
    .flatMap(({ steering, real }) => (steering ? real : []));
}

/** The engine's rule, for the changes of one confined command. */
export function writeRules(sources: RuleSources): WriteRules {
  const { conversation, writable, made, journal } = sources;
  let targets: string[] | undefined;
  const isTarget = (path: string): boolean => (targets ??= steeringTargets(sources)).some((one) => isWithin(one, path));
  const steers = (path: string): boolean => conversation.describeFile(path).steering || isTarget(path);
  const isCovered = (path: string): boolean => made.has(path) || writable.some((outer) => isWithin(outer, path));
  return {
    mayChange(path) {
      if (isTarget(path)) return false;
      // The engine judges the file that a link leads to, but here the link itself is replaced or removed.
      if (entryAt(path)?.isSymbolicLink() || made.has(path)) return isCovered(path) && !steers(path);
      return conversation.mayChange(path, { writable });
    },
    mayChangeHistory: (repository) => isCovered(join(repository, '.git')) && !steers(repository),
    mayLinkTo(path) {
      // A new link could lead that call to a file that it was not judged by.
      if (sources.isBusy?.()) throw new Error('no link is kept while another call may be writing files');
      return !steers(path);
    },
    apply(path, change) {
      journal.keep(path);
      change();
      journal.seal(path);
    },
  };
}
