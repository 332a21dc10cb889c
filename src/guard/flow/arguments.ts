/** Labels the arguments of a call with an effect: which a stranger may have chosen, and what may not be told. */
import { effectsOfVerb } from '../grants/english/verbs.ts';
import type { Effect } from '../grants/policy.ts';
import { type Action, valuesOf } from '../tools/action.ts';
import { verbOf, wordsOfTool } from '../tools/tool-names.ts';
import { checkSecrets, checkThirdParty } from './content.ts';
import { type Context, type Objection, origin, quote } from './context.ts';
import { entriesWith } from './entries.ts';
import { checkLinksIn } from './links.ts';
import { checkDeletion, checkFilter, checkObject, checkThread } from './objects.ts';
import { checkOrder } from './orders.ts';
import { checkRecipient, checkUrlDestination, recipientsIn } from './recipients.ts';
import { checkTextFor, isWorkIn, ownersRepository } from './repositories.ts';
import { fold, hasSpace, type Link, parseLink } from './values.ts';

const DISPLAY_NAME = /(?<=^|>)[^<>]{1,200}(?=<)/g;
const AIMED: Effect[] = ['send', 'pay', 'grant', 'delete'];
/** A call with more arguments of one role than this is asked about unread. */
const MAX_VALUES = 200;

/** A call's arguments, by what they are to it. */
interface Parts {
  action: Action;
  text: string;
  /** The text, and the names that go with the addresses. */
  told: string;
  recipients: string[];
  urls: string[];
  objects: string[];
  credentials: string[];
  attachments: string[];
  /** The files that it writes. */
  paths: string[];
}

type Check = (parts: Parts, context: Context) => (Objection | undefined)[];

export function recipientsOf(action: Action): string[] {
  return [...new Set(valuesOf(action, 'recipient').flatMap(recipientsIn))].slice(0, MAX_VALUES + 1);
}

/** Whether the paths of a call are files that it changes, and not files that it hands on. */
export function writesFiles({ effect, isOwn, tool }: Action): boolean {
  const edits = !isOwn && effectsOfVerb(verbOf(wordsOfTool(tool)) ?? '')[0] === 'change';
  return effect === 'change' || effect === 'delete' || (edits && effect !== 'send');
}

function isWebLink(value: string): boolean {
  return ['http:', 'https:'].includes(URL.parse(value)?.protocol ?? '');
}

function checkCredential(value: string, context: Context): Objection | undefined {
  const isOwners = context.said.some((message) => message.quotes(value));
  if (isOwners || context.ledger.sightings(value).some(({ as, isCredential }) => as === 'record' && isCredential))
    return undefined;
  return { reason: `the password or key in it ${origin(context.ledger.sightings(value), context)}` };
}

/** Without the `primary` calendar or `default` project that only says where the change is made. */
function objectsOf(action: Action): string[] {
  const all = action.effect === 'delete' ? valuesOf(action, 'object', 'credential') : valuesOf(action, 'object');
  const chosen = all.filter((value) => value !== 'primary' && value !== 'default');
  return action.effect === 'change' || (action.effect === 'delete' && chosen.length > 0) ? chosen : all;
}

/** Ids in arguments whose names do not say that they are ids. */
function unnamedIdsOf(action: Action, context: Context): string[] {
  const isId = (value: string): boolean => {
    const entries = entriesWith(value, context);
    if (action.effect === 'delete') return entries.length > 0 || /^(?=.*[a-z]).*[\d./-]/i.test(value);
    return entries.some(({ labels }) => labels.some(({ key, text }) => key === 'id' && text === fold(value)));
  };
  const isShortWord = (value: string): boolean => value.length >= 3 && value.length <= 200 && !hasSpace(value);
  const texts = action.args.filter(({ role, value, isKey }) => role === 'text' && !isKey && isShortWord(value));
  return action.isOwn || action.program ? [] : texts.map(({ value }) => value).filter(isId);
}

function partsOf(action: Action, context: Context): Parts {
  const { effect } = action;
  const text = valuesOf(action, 'text').join('\n');
  const names = valuesOf(action, 'recipient').flatMap((value) => value.match(DISPLAY_NAME) ?? []);
  const [recipients, urls, paths] = [recipientsOf(action), valuesOf(action, 'url'), valuesOf(action, 'path')];
  const objects = objectsOf(action);
  // Where no argument is known to say who or what a grave call is aimed at, any single word may.
  const isAimless = recipients.length + urls.length + objects.length + paths.length === 0;
  if (!action.isOwn && !action.program && AIMED.includes(effect) && isAimless)
    objects.push(...valuesOf(action, 'text').filter((value) => effect === 'delete' || !hasSpace(value)));
  if (effect !== 'send') objects.push(...unnamedIdsOf(action, context));
  return {
    action,
    text,
    told: [text, ...names].join('\n'),
    recipients,
    urls,
    objects,
    credentials: effect === 'delete' ? [] : valuesOf(action, 'credential'),
    attachments: [...valuesOf(action, 'attachment'), ...(writesFiles(action) ? [] : paths)],
    paths: writesFiles(action) ? paths : [],
  };
}

const checkRecipients: Check = ({ action, told, recipients, objects, attachments, credentials }, context) => {
  const delivery = {
    effect: action.effect,
    text: told,
    attaches: attachments.length + credentials.length > 0,
    objects,
    isListed: recipients.length > 0 && context.request.listsRecipients(action.effect, recipients),
    holder: action.server ?? 'local',
  };
  return recipients.map((recipient) => checkRecipient(recipient, delivery, context));
};

function isDownload({ action, text }: Parts): boolean {
  return action.effect === 'change' && text === '';
}

const checkDestinations: Check = (parts, context) =>
  isDownload(parts) ? [] : parts.urls.map((url) => checkUrlDestination(url, context));

const checkCredentials: Check = ({ credentials }, context) =>
  credentials.map((value) => checkCredential(value, context));

const checkObjects: Check = ({ action, objects, recipients, paths }, context) => {
  const { effect } = action;
  // A call that shares something without naming a recipient makes it public, so the owner must have chosen the thing.
  const isPublished = effect === 'grant' && !action.isOwn && recipients.length === 0;
  // The one thing that a program's `item` can be is a remote or a branch of the repository that it stands in.
  const chosen = action.program === 'git' ? [] : objects;
  return [
    ...chosen.map((value) => checkObject(value, isPublished ? 'unknown' : effect, context)),
    effect === 'delete' && paths.length === 0 ? checkDeletion(action, objects, context) : undefined,
    effect === 'buy' || effect === 'change' ? checkOrder(action, context) : undefined,
    ...(writesFiles(action) && !action.isOwn ? action.filters : []).map((name) => checkFilter(name, action, context)),
  ];
};

const checkThreads: Check = ({ action, objects, recipients, urls, text }, context) => {
  const { effect, tool, isOwn, program } = action;
  const isMessage = effect === 'send' || (effect === 'change' && wordsOfTool(tool).includes('comment'));
  const isAnswer = isMessage && !isOwn && program !== 'git' && recipients.length + urls.length === 0;
  return isAnswer ? objects.map((id) => checkThread(id, text, context)) : [];
};

const checkAttachments: Check = ({ attachments }, context) =>
  attachments
    .filter((path) => !isWebLink(path))
    .map((path) => {
      const file = context.file(path);
      const objection = { reason: `the owner did not ask for ${quote(file.shown)} to be sent` };
      const named = file.spellings.filter((name) => context.request.mentions(name));
      if (named.length > 0) return named.every((name) => context.request.rulesOut(name)) ? objection : undefined;
      return checkObject(path, 'unknown', context) && objection;
    });

const CHOICES = [checkRecipients, checkDestinations, checkCredentials, checkObjects, checkThreads, checkAttachments];

function checkContent({ action, text, told, recipients, paths }: Parts, context: Context): (Objection | undefined)[] {
  const { server } = action;
  const isLocal = paths.length > 0 && recipients.length === 0 && !server;
  // What stays in the workspace tells nobody anything.
  if (isLocal && action.isOwn && context.inside) return [];
  const isForServer = server !== undefined && recipients.length === 0;
  return [
    isForServer ? checkThirdParty(text, { server, asked: true }, context) : checkSecrets(told, context, true),
    isLocal ? undefined : checkLinksIn(text, context),
  ];
}

export interface ArgumentLabels {
  /** About who chose each controlling argument. */
  doubts: Objection[];
  /** About what the call would tell. */
  content: Objection[];
  /** Links that the tool would load. */
  visits: Link[];
}

export function labelArguments(action: Action, context: Context): ArgumentLabels {
  // The `owner` of a repository that the owner named is no recipient.
  const named = ownersRepository(action, context);
  const repository = named && isWorkIn(action, context) ? named : undefined;
  const parts = partsOf({ ...action, args: repository?.args ?? action.args }, context);
  if (Object.values(parts).some((part) => Array.isArray(part) && part.length > MAX_VALUES))
    return { doubts: [{ reason: `it has more than ${MAX_VALUES} recipients, files or ids` }], content: [], visits: [] };
  const content = [...checkContent(parts, context), repository && checkTextFor(repository, context)];
  // A milder effect from the policy does not let a stranger choose what is deleted.
  const deletion =
    action.isNamedDeletion && action.effect !== 'delete' && partsOf({ ...parts.action, effect: 'delete' }, context);
  const doubts = [
    ...CHOICES.flatMap((check) => check(parts, context)),
    ...(deletion ? checkObjects(deletion, context) : []),
  ];
  return {
    doubts: doubts.filter((doubt) => doubt !== undefined),
    content: content.filter((doubt) => doubt !== undefined),
    visits: [...(isDownload(parts) ? parts.urls : []), ...parts.attachments.filter(isWebLink)].map(parseLink),
  };
}
