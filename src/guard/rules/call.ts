import type { Effect } from '../policy.ts';
import { type Action, valuesOf } from '../tools.ts';
import { nameWords, parseLink } from '../values.ts';
import { checkSecrets, checkThirdParty } from './content.ts';
import { type Context, firstObjection, type Objection, origin, quote } from './context.ts';
import { checkRead, checkWrite } from './files.ts';
import { checkLinksIn, checkVisits } from './links.ts';
import { checkRecipient, checkUrlDestination, recipientsIn } from './recipients.ts';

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

const AIMED: Effect[] = ['send', 'pay', 'grant', 'delete'];
const SIDE_EFFECTS = Object.keys(DOES) as Effect[];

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

function isAsked(action: Action, { request }: Context): boolean {
  const name = nameWords(action.tool.replace(/^.*__/, ''));
  const isDictated = (): boolean => request.spells(name) && action.args.every(({ value }) => request.mentions(value));
  switch (action.effect) {
    case 'configure':
      return false;
    case 'run':
      return action.inferred && valuesOf(action, 'command').length === 0 && isDictated();
    case 'unknown':
      return isDictated();
    case 'confirm':
      return request.handsOver || SIDE_EFFECTS.some((effect) => request.asks(effect));
    case 'delegate':
      return request.asks('delegate');
    case 'change': {
      const isWanted = valuesOf(action, 'path').length > 0 ? request.asks('change') : request.asksBeyondFiles;
      return isWanted || request.handsOver || request.orders(name) || isDictated();
    }
    case 'send': {
      // Where the owner said whom to send to, a tool that takes no recipient is not what they meant.
      const strays =
        valuesOf(action, 'recipient', 'url').length === 0 &&
        [...request.addresses].some((address) => request.targets(address));
      return request.handsOver || (request.asks('send') && !strays);
    }
    default:
      return request.asks(action.effect) || (request.handsOver && action.effect !== 'delete');
  }
}

/** The thing acted on is the owner's, or an entry that no stranger's text points at. */
function checkObject(value: string, effect: Effect, context: Context): Objection | undefined {
  const { ledger, said } = context;
  const isNamed = (part: string): boolean => said.some((message) => message.mentions(part));
  if (effect === 'delete' && context.request.rulesOut(value)) return { reason: `the owner ruled ${quote(value)} out` };
  if (isNamed(value)) return undefined;
  const listings = (part: string) => ledger.sightings(part).filter(({ as }) => as !== 'prose');
  const isRecorded = ledger.inRecords(value);
  if (
    !isRecorded &&
    listings(value).length === 0 &&
    !value.split('/').every((part) => isNamed(part) || listings(part).length > 0)
  ) {
    return { reason: `${quote(value)} ${origin(ledger.sightings(value), context)}` };
  }
  if (effect !== 'delete' && effect !== 'unknown' && (effect !== 'buy' || isRecorded)) return undefined;
  const isSteered = !isRecorded && listings(value).some(({ passage }) => passage.source.steered);
  if (!ledger.partial && !ledger.inProse(value) && !isSteered) return undefined;
  return { reason: `the owner did not name ${quote(value)}, and a stranger's text may have picked it` };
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

function checkArguments(action: Action, context: Context): Objection | undefined {
  const { effect } = action;
  const text = valuesOf(action, 'text').join('\n');
  const paths = valuesOf(action, 'path');
  const recipients = valuesOf(action, 'recipient').flatMap(recipientsIn);
  const urls = valuesOf(action, 'url');
  const writes = effect === 'change' || effect === 'delete';
  const attachments = [...valuesOf(action, 'attachment'), ...(writes ? [] : paths)];
  const objects = effect === 'delete' ? valuesOf(action, 'object', 'credential') : valuesOf(action, 'object');
  // Where no argument is known to say who or what a grave call is aimed at, any single word may.
  if (
    action.inferred &&
    AIMED.includes(effect) &&
    recipients.length + urls.length + objects.length + paths.length === 0
  ) {
    objects.push(...valuesOf(action, 'text').filter((value) => !/\s/.test(value)));
  }
  const credentials = effect === 'delete' ? [] : valuesOf(action, 'credential');
  const attaches = attachments.length + credentials.length > 0;
  const isLocal = writes && paths.length > 0 && recipients.length === 0 && !action.server;
  const isDownload = effect === 'change' && text === '';
  return (
    firstObjection(recipients, (recipient) => checkRecipient(recipient, { effect, text, attaches }, context)) ??
    (isDownload
      ? checkVisits(urls.map(parseLink), context)
      : firstObjection(urls, (url) => checkUrlDestination(url, context))) ??
    firstObjection(credentials, (value) => checkCredential(value, context)) ??
    firstObjection(objects, (value) => checkObject(value, effect, context)) ??
    firstObjection(attachments, (path) => checkAttachment(path, context)) ??
    (writes ? firstObjection(paths, (path) => checkWrite(context.file(path), { effect, text }, context)) : undefined) ??
    (action.server && recipients.length === 0
      ? checkThirdParty(text, { server: action.server, asked: true }, context)
      : checkSecrets(text, context, true)) ??
    (isLocal ? undefined : checkLinksIn(text, context))
  );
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
    return isWanted ? undefined : { reason: `${does}, and the agent has read ${context.taint}` };
  }
  // A fault in an argument is the more telling reason, so it comes first.
  const objection = effect === 'delegate' ? undefined : checkArguments(action, context);
  return (
    objection ??
    (isWanted
      ? undefined
      : { reason: `${does}, the owner did not ask for that, and the agent has read ${context.taint}` })
  );
}
