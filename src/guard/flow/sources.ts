import { dirname } from 'node:path';
import { type FileInfo, isListed } from '../tools/files.ts';
import type { Source } from './ledger.ts';
import { type Context, quote } from './context.ts';
import { isOwnersLink } from './links.ts';
import { ownersRepository } from './repositories.ts';
import { redact } from './secrets.ts';
import { wordsOfTool } from '../tools/tool-names.ts';
import { type Action, type Argument, describeCall, valuesOf } from '../tools/action.ts';
import type { CommandLine, Step } from '../tools/command-line.ts';
import { FILLER, fold, isNumber, parseLink, wordsIn } from './values.ts';

const CHANNEL_LIST = /\b(?:(?:list|get) channels|(?:channels|conversations) list)$/;

function isNamedFile(file: FileInfo, { said }: Context): boolean {
  const folder = dirname(file.shown);
  const spellings = /.\/./.test(folder) ? [...file.spellings, folder] : file.spellings;
  return said.some((message) => spellings.some((spelling) => message.mentions(spelling)));
}

/**
 * The source of a file that the owner keeps or has pinned, if the call read nothing else. Only a skill's text is public.
 * Neither vouches for anything: the owner's records are observed apart.
 */
export function ownersFileSource(
  action: Action,
  isPinned: (path: string) => boolean,
  context: Context,
): Source | undefined {
  const [path, ...more] = action.args.filter(({ role }) => role === 'path' || role === 'url');
  if (!action.isOwn || action.effect !== 'read' || !path?.isDeclared || more.length > 0) return undefined;
  const file = context.file(path.value);
  const isSkill = !file.isAmbiguous && isPinned(file.real);
  if ((!isSkill && !file.keeps) || file.isDirectory || context.isMarked(file)) return undefined;
  const common = { label: `the file ${quote(file.shown)}`, named: false, isOwners: true };
  return isSkill
    ? { ...common, returns: 'page', holder: '' }
    : { ...common, returns: 'file', holder: 'owner', mute: true };
}

/** Where the result of a call comes from. Undefined for a mere acknowledgement. */
export function sourceOf(action: Action, isError: boolean, context: Context): Source | undefined {
  const { tool } = action;
  if (action.returns === 'nothing' && !isError) return undefined;
  // Even a tool that only acknowledges may quote a file when it fails.
  const returns = action.returns === 'nothing' ? 'file' : action.returns;
  // A link that was copied letter for letter from what the model read holds nothing of the model's own.
  const isCopied = ({ role, value }: Argument): boolean =>
    role === 'url' && context.ledger.linkSightings(parseLink(value).key).length > 0;
  const chosen = action.args.filter(
    (arg) => !isCopied(arg) && !context.said.some((message) => message.mentions(arg.value)),
  );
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
      mute: isError || context.isMarked(file),
    };
  }
  const named = valuesOf(action, 'recipient').some((value) => context.request.mentions(value));
  const isStrangersWord = (word: string): boolean =>
    !FILLER.has(word) && !isNumber(word) && !context.request.words.has(word) && context.ledger.inProse(word);
  const steered = !context.request.handsOver && [...base.sent.words].some(isStrangersWord);
  return {
    ...base,
    label: `the result of ${quote(tool).slice(1, -1)}`,
    named,
    steered,
    mayBeMail: action.program !== undefined,
    listsChannels: !steered && CHANNEL_LIST.test(wordsOfTool(tool).join(' ')),
    offersLinks: action.effect === 'search',
  };
}

/** Several calls of one program, perhaps cut short by `head`, print only what its service knows, but in no set form. */
function sourceOfCalls(steps: Step[], context: Context): Source | undefined {
  const cutsShort = ({ argv, footprint, input }: Step): boolean =>
    argv[0] === 'head' && input === 'pipe' && footprint?.reads?.length === 0;
  const calls = steps.filter((step) => !cutsShort(step)).map(({ call }) => call);
  const sources = calls.map((call) => (call && !call.isShaped ? sourceOf(call.action, false, context) : undefined));
  const [first] = sources;
  const isOneHolder = first && sources.every((source) => source?.holder === first.holder);
  return isOneHolder ? { ...first, returns: 'file', named: false, mute: true } : undefined;
}

/** A line that is just one request, by `curl` or a profiled program, prints what its service answered. */
export function sourceOfCommand({ steps = [] }: CommandLine, context: Context): Source | undefined {
  const [step, ...more] = steps;
  if (!step || more.length > 0) return sourceOfCalls(steps, context);
  if (step.call) return step.call.isShaped ? undefined : sourceOf(step.call.action, false, context);
  const [url, ...others] = step.footprint?.fetches ?? [];
  if (url === undefined || others.length > 0 || parseLink(url).host === '') return undefined;
  return sourceOf(
    describeCall({ tool: 'curl', args: { url } }, { host: { effect: 'fetch', args: { url: 'url' } } }),
    false,
    context,
  );
}
