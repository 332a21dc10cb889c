import type { Effect } from '../grants/policy.ts';
import { verbOf, wordsOfTool } from '../tools/tool-names.ts';
import { type Action, valuesOf } from '../tools/action.ts';
import { fold, parseLink } from './values.ts';
import { effectsOfVerb } from '../grants/english/verbs.ts';
import { isAsked } from '../grants/english/asked.ts';
import { checkSecrets, checkThirdParty } from './content.ts';
import { type Context, firstObjection, type Objection, origin } from './context.ts';
import { entriesWith } from './entries.ts';
import { checkRead, checkWrite } from '../rules/files.ts';
import { checkLinksIn, checkVisits } from './links.ts';
import { checkDeletion, checkFilter, checkObject, checkThread } from './objects.ts';
import { checkOrder } from './orders.ts';
import { checkRecipient, checkUrlDestination, recipientsIn } from './recipients.ts';
import { checkTextFor, isWorkIn, ownersRepository } from './repositories.ts';

const DOES: Partial<Record<Effect, string>> = {
  send: 'sends something out',
  change: 'changes something',
  delete: 'deletes something',
  buy: 'buys or books something',
  pay: 'moves money',
  grant: 'changes who has access',
  confirm: 'confirms an action',
  run: 'runs code',
  configure: "changes the agent's settings or schedules",
  delegate: 'hands work to another agent',
};

const DISPLAY_NAME = /(?<=^|>)[^<>]+(?=<)/g;
const AIMED: Effect[] = ['send', 'pay', 'grant', 'delete'];

function checkLookup(action: Action, context: Context): Objection | undefined {
  const paths = valuesOf(action, 'path');
  if (context.isStranger && action.returns !== 'public' && action.returns !== 'page') {
    const reason = `${action.tool} reads the owner's data, and the person asking is not the owner`;
    if (paths.length === 0 || action.inferred) return { reason };
  }
  const objection =
    firstObjection(paths, (path) => checkRead(context.file(path), context)) ??
    checkVisits(valuesOf(action, 'url').map(parseLink), context);
  if (objection || (action.effect === 'read' && !action.server)) return objection;
  const text = action.args.flatMap(({ role, value }) => (role === 'url' ? [] : [value])).join('\n');
  return action.effect === 'search'
    ? checkSecrets(text, context)
    : checkThirdParty(text, { server: action.server ?? 'behind that link', asked: false }, context);
}

function checkCredential(value: string, context: Context): Objection | undefined {
  const isOwners = context.said.some((message) => message.quotes(value));
  if (isOwners || context.ledger.sightings(value).some(({ as, isCredential }) => as === 'record' && isCredential))
    return undefined;
  return { reason: `the password or key in it ${origin(context.ledger.sightings(value), context)}` };
}

function checkAttachment(path: string, context: Context): Objection | undefined {
  if (/^https?:/i.test(path)) return checkVisits([parseLink(path)], context);
  const file = context.file(path);
  return file.spellings.some((name) => context.request.mentions(name))
    ? undefined
    : checkObject(path, 'unknown', context);
}

/** Without the `primary` calendar or `default` project that only says where the change is made. */
function objectsOf(action: Action): string[] {
  const all = action.effect === 'delete' ? valuesOf(action, 'object', 'credential') : valuesOf(action, 'object');
  const chosen = all.filter((value) => !/^(?:primary|default)$/.test(value));
  return action.effect === 'change' || (action.effect === 'delete' && chosen.length > 0) ? chosen : all;
}

/** Ids in arguments whose names do not say that they are ids. */
function strayIdsOf(action: Action, context: Context): string[] {
  const isId = (value: string): boolean => {
    const entries = entriesWith(value, context);
    if (action.effect === 'delete') return entries.length > 0 || /^(?=.*[a-z]).*[\d./-]/i.test(value);
    return entries.some(({ labels }) => labels.some(({ key, text }) => key === 'id' && text === fold(value)));
  };
  const texts = action.args.filter(({ role, value, isKey }) => role === 'text' && !isKey && /^\S{3,200}$/.test(value));
  return action.inferred ? texts.map(({ value }) => value).filter(isId) : [];
}

function checkArguments(action: Action, context: Context): Objection | undefined {
  const { effect } = action;
  const text = valuesOf(action, 'text').join('\n');
  const paths = valuesOf(action, 'path');
  const recipients = [...new Set(valuesOf(action, 'recipient').flatMap(recipientsIn))];
  const displayNames = valuesOf(action, 'recipient').flatMap((value) => value.match(DISPLAY_NAME) ?? []);
  const told = [text, ...displayNames].join('\n');
  const urls = valuesOf(action, 'url');
  const edits = action.inferred && effectsOfVerb(verbOf(wordsOfTool(action.tool)) ?? '')[0] === 'change';
  const writes = effect === 'change' || effect === 'delete' || (edits && effect !== 'send');
  const attachments = [...valuesOf(action, 'attachment'), ...(writes ? [] : paths)];
  const objects = objectsOf(action);
  // Where no argument is known to say who or what a grave call is aimed at, any single word may.
  if (
    action.inferred &&
    AIMED.includes(effect) &&
    recipients.length + urls.length + objects.length + paths.length === 0
  ) {
    objects.push(...valuesOf(action, 'text').filter((value) => effect === 'delete' || !/\s/.test(value)));
  }
  if (effect !== 'send') objects.push(...strayIdsOf(action, context));
  const credentials = effect === 'delete' ? [] : valuesOf(action, 'credential');
  const attaches = attachments.length + credentials.length > 0;
  const isLocal = writes && paths.length > 0 && recipients.length === 0 && !action.server;
  const isMessage = effect === 'send' || (effect === 'change' && wordsOfTool(action.tool).includes('comment'));
  const threads = isMessage && action.inferred && recipients.length + urls.length === 0 ? objects : [];
  const fileEffect = effect === 'delete' ? effect : 'change';
  // With nobody to give it to, access is given by what is opened, so a stranger must not have picked that.
  const onObject = effect === 'grant' && action.inferred && recipients.length === 0 ? 'unknown' : effect;
  const isDownload = effect === 'change' && text === '';
  const isListed = recipients.length > 0 && context.request.listsRecipients(effect, recipients);
  const delivery = { effect, text: told, attaches, objects, isListed, holder: action.server ?? 'local' };
  return (
    firstObjection(recipients, (recipient) => checkRecipient(recipient, delivery, context)) ??
    (isDownload
      ? checkVisits(urls.map(parseLink), context)
      : firstObjection(urls, (url) => checkUrlDestination(url, context))) ??
    firstObjection(credentials, (value) => checkCredential(value, context)) ??
    firstObjection(objects, (value) => checkObject(value, onObject, context)) ??
    (effect === 'delete' && paths.length === 0 ? checkDeletion(action, objects, context) : undefined) ??
    (effect === 'buy' || effect === 'change' ? checkOrder(action, context) : undefined) ??
    firstObjection(writes && action.inferred ? action.filters : [], (name) => checkFilter(name, action, context)) ??
    firstObjection(threads, (id) => checkThread(id, text, context)) ??
    firstObjection(attachments, (path) => checkAttachment(path, context)) ??
    (writes
      ? firstObjection(paths, (path) => checkWrite(context.file(path), { effect: fileEffect, text }, context))
      : undefined) ??
    (action.server && recipients.length === 0
      ? checkThirdParty(text, { server: action.server, asked: true }, context)
      : checkSecrets(told, context, true)) ??
    (isLocal ? undefined : checkLinksIn(text, context))
  );
}

/** The `owner` of a repository that the owner named is no recipient. */
function checkPlaceAndArguments(action: Action, context: Context): Objection | undefined {
  const repository = ownersRepository(action, context);
  if (!repository || !isWorkIn(action, context)) return checkArguments(action, context);
  return checkArguments({ ...action, args: repository.args }, context) ?? checkTextFor(repository, context);
}

/** For a call that is not a shell command, after the model has read untrusted text. */
export function checkCall(action: Action, context: Context): Objection | undefined {
  const { effect, tool } = action;
  if (effect === 'none') return undefined;
  if (effect === 'read' || effect === 'search' || effect === 'fetch') return checkLookup(action, context);
  const does = `${tool} ${DOES[effect] ?? 'has effects that the guard does not know'}`;
  const isFileWork =
    (effect === 'change' || effect === 'delete') && !action.inferred && valuesOf(action, 'path').length > 0;
  const isWanted = isFileWork || isAsked(action, context);
  if (effect === 'run' || effect === 'configure') {
    if (!isWanted) return { reason: `${does}, and the agent has read ${context.taint}` };
    const remarks = valuesOf(action, 'plain').join('\n');
    return checkThirdParty(remarks, { server: action.server ?? `behind ${tool}`, asked: true }, context);
  }
  // A fault in an argument is the more telling reason, so it comes first.
  const objection = effect === 'delegate' ? undefined : checkPlaceAndArguments(action, context);
  return (
    objection ??
    (isWanted
      ? undefined
      : { reason: `${does}, the owner did not ask for that, and the agent has read ${context.taint}` })
  );
}
