/** What a person is asked to allow, as a sentence. It is made from the stored arguments, and leaves none out. */
import type { JsonObject } from '../core/json.ts';
import { shellLine } from './workspace/command.ts';

const number = (value: number, digits = 0): string => value.toLocaleString('en-US', { maximumFractionDigits: digits });

/** Rounded up to a cent, so that nobody allows more than they read. */
const dollars = (microUsd: number): string => `$${(Math.ceil(microUsd / 10_000) / 100).toFixed(2)}`;

const AMOUNTS: Record<string, (amount: number) => string> = {
  tokens: (amount) => `${number(amount)} more tokens`,
  calls: (amount) => `${number(amount)} more model calls`,
  ms: (amount) => `${number(Math.ceil(amount / 6000) / 10, 1)} more minutes`,
  microUsd: (amount) => `${dollars(amount)} more`,
};

/** Names that an agent or a repository chose stand in quotes, so that none reads as part of the sentence. */
const quoted = (texts: string[]): string => texts.map((text) => JSON.stringify(text)).join(', ');

interface Sending {
  remote: string;
  ref: string;
  from: string;
  commit: string;
  alsoSends?: { count: number; commits: string[] };
}

function alsoSent({ alsoSends }: Sending): string {
  if (!alsoSends) return '';
  const { count, commits } = alsoSends;
  const more = count > commits.length ? ` and ${count - commits.length} more` : '';
  return ` This also sends ${count} earlier commit${count === 1 ? '' : 's'} that the remote lacks: ${quoted(commits)}${more}.`;
}

const SENTENCES: Record<string, (args: never) => string> = {
  budget: ({ dimension, period, extension }: { dimension: string; period: string; extension: number }) =>
    `Let this job use ${AMOUNTS[dimension]?.(extension)}, since the ${period}'s budget has run out.`,
  push: (args: Sending) =>
    `Push commit ${args.commit} to ${args.remote}, as the new branch ${args.ref}.${alsoSent(args)}`,
  merge: (args: Sending) => `Move ${args.ref} of ${args.remote} from ${args.from} to ${args.commit}.${alsoSent(args)}`,
  destructive: ({ commit, deletes }: { commit: string; deletes: string[] }) =>
    `Leave a branch whose commit ${commit} deletes or empties ${quoted(deletes)}.`,
  secrets: ({ variable, baseUrl }: { variable: string; baseUrl: string }) =>
    `Use the secret ${variable} for calls to ${baseUrl}.`,
  deploy: ({ artifact, command, minutes }: { artifact: string; command?: string[]; minutes: number }) =>
    `Deploy the archive ${artifact} as a preview for ${minutes} minutes${command ? `, with ${shellLine(command)}` : ''}.`,
  dependencies: (args: { files: { path: string }[]; lines: string[]; moreLines: number; sources: string[] }) =>
    `Install what ${quoted(args.files.map(({ path }) => path))} now ask${args.files.length === 1 ? 's' : ''} for, from ` +
    `${args.sources.join(', ') || 'no source'}. The changed lines are ${quoted(args.lines)}` +
    `${args.moreLines > 0 ? ` and ${args.moreLines} more, which the round's patch shows` : ''}.`,
};

export function approvalText({ action, args }: { action: string; args: JsonObject }): string {
  return SENTENCES[action]?.(args as never) ?? `${action} ${JSON.stringify(args)}`;
}
