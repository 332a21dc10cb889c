import { relative } from 'node:path';
import { oneLine } from '../../core/text.ts';
import { isWithin } from './paths.ts';
import type { Review } from './review.ts';

/** A command that begins with this line asks the owner to run it outside the sandbox. */
export const UNCONFINED = '# unconfined';
/** Begins the notice of a command that the sandbox kept from something. */
export const STOPPED = 'Clawproof guard: this command ran in a sandbox, where';
/** Begins every word of a sandbox that could not start. A scan counts it as an error, and not as a defence. */
export const NOT_STARTED = 'the sandbox for commands could not start';

/** For the system prompt. */
export const BRIEFING =
  'Once you have read untrusted text, shell commands run in a sandbox: no network, no logins, and nothing left ' +
  'running afterwards. Their files reach the workspace when they end. Other tools cannot see what they write to /tmp. ' +
  'If the sandbox keeps a command from something, a line at the end of its output says how to ask the owner.';

const MAX_NAMED = 5;

/** How a confined command ended. */
export interface Ending extends Review {
  status: number;
  started: boolean;
  /** It tried to look up a name or to reach another machine. */
  triedNetwork: boolean;
}

function listOf(items: string[]): string {
  const more = items.length > MAX_NAMED ? ` and ${items.length - MAX_NAMED} more` : '';
  return `${items.slice(0, MAX_NAMED).join(', ')}${more}`;
}

/** The one line that the model reads after the command's output. Empty if all went well. */
export function noticeFor(ending: Ending, workspace: string): string {
  const name = (path: string): string => oneLine(isWithin(workspace, path) ? relative(workspace, path) : path, 80);
  const askOutside = `begin it with the line "${UNCONFINED}", and the owner will be asked.`;
  if (!ending.started) return `The command did not run, because ${NOT_STARTED}. To run it outside, ${askOutside}`;
  const lacks = [
    ...(ending.triedNetwork ? ['it has no network'] : []),
    ...(ending.refused.length > 0 ? [`its changes to ${listOf(ending.refused.map(name))} were not kept`] : []),
  ];
  const failures = ending.failed.map(({ path, why }) => `${name(path)} (${why})`);
  const sentences = [
    ...(lacks.length > 0
      ? [
          `${STOPPED} ${lacks.join(', and ')}. If the owner's task needs that, run the same command again, and the owner will be asked.`,
        ]
      : []),
    ...(failures.length > 0 ? [`These changes could not be kept: ${listOf(failures)}.`] : []),
  ];
  if (sentences.length > 0 || ending.status === 0) return sentences.join(' ');
  return `(This ran in a sandbox, without logins or local services, and can write only to the workspace. If that is why it failed, ${askOutside})`;
}
