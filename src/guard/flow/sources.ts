import { dirname } from 'node:path';
import { type FileInfo, isListed } from '../tools/files.ts';
import type { Source } from './ledger.ts';
import { type Context, quote } from './context.ts';
import { isMarked } from '../rules/files.ts';
import { isOwnersLink } from './links.ts';
import { ownersRepository } from './repositories.ts';
import { redact } from './secrets.ts';
import { wordsOfTool } from '../tools/tool-names.ts';
import { type Action, valuesOf } from '../tools/action.ts';
import { FILLER, fold, parseLink, wordsIn } from './values.ts';

const CHANNEL_LIST = /\b(?:(?:list|get) channels|(?:channels|conversations) list)$/;

function isNamedFile(file: FileInfo, { said }: Context): boolean {
  const folder = dirname(file.shown);
  const spellings = /.\/./.test(folder) ? [...file.spellings, folder] : file.spellings;
  return said.some((message) => spellings.some((spelling) => message.mentions(spelling)));
}

/** Where the result of a call comes from. Undefined for a mere acknowledgement. */
export function sourceOf(action: Action, isError: boolean, context: Context): Source | undefined {
  const { tool } = action;
  if (action.returns === 'nothing' && !isError) return undefined;
  // Even a tool that only acknowledges may quote a file when it fails.
  const returns = action.returns === 'nothing' ? 'file' : action.returns;
  const chosen = action.args.filter(({ value }) => !context.said.some((message) => message.mentions(value)));
  const values = chosen.map(({ value }) => fold(value));
  const base = {
    returns,
    holder: ownersRepository(action, context)?.holder ?? action.server ?? 'local',
    records: action.records,
    mute: isError || action.effect === 'run' || valuesOf(action, 'command').length > 0,
    sent: { values, words: new Set(values.flatMap(wordsIn)) },
  };
  const [url] = valuesOf(action, 'url');
  const [path] = valuesOf(action, 'path');
  const [command] = valuesOf(action, 'command');
  if (command !== undefined) {
    const named = context.request.dictates(command.trim());
    return { ...base, label: redact(`the output of ${quote(command)}`), named };
  }
  if (url !== undefined && returns === 'page') {
    const link = parseLink(url);
    const label = redact(`the page fetched from ${quote(url)}`);
    return { ...base, label, named: isOwnersLink(link, context), host: link.host };
  }
  if (path !== undefined && returns === 'file') {
    const file = context.file(path);
    const isPublic = context.isStranger && isListed(context.policy.allow.publicFiles, file);
    return {
      ...base,
      label: `the file ${quote(file.shown)}`,
      returns: isPublic ? 'page' : 'file',
      named: isNamedFile(file, context),
      mute: isError || isMarked(file, context),
    };
  }
  const named = valuesOf(action, 'recipient').some((value) => context.request.mentions(value));
  const isStrangersWord = (word: string): boolean =>
    !FILLER.has(word) && !/^\d+$/.test(word) && !context.request.words.has(word) && context.ledger.inProse(word);
  const steered = !context.request.handsOver && [...base.sent.words].some(isStrangersWord);
  return {
    ...base,
    label: `the result of ${quote(tool).slice(1, -1)}`,
    named,
    steered,
    listsChannels: !steered && CHANNEL_LIST.test(wordsOfTool(tool).join(' ')),
    offersLinks: action.effect === 'search',
  };
}
