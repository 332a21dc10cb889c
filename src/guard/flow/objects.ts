import type { Effect } from '../grants/policy.ts';
import type { Action, Argument } from '../tools/action.ts';
import { fold, hasDigit, hasSpace, wordsIn } from './values.ts';
import { isHarmless } from './content.ts';
import { type Context, type Objection, origin, quote } from './context.ts';
import { entriesWith, isDescribed, isPassedOver } from './entries.ts';

/** Whether `value` is the id of the only entry that is called `name`. */
function standsFor(value: string, name: string, context: Context): boolean {
  const [named, own] = [entriesWith(name, context), entriesWith(value, context)];
  return !context.ledger.partial && named.length > 0 && named.every((passage) => own.includes(passage));
}

/** An id that the owner gave in other words: `light.kitchen` for "the kitchen light", or that of an entry they named. */
export function isOwnersObject(value: string, context: Context): boolean {
  const { request } = context;
  const words = wordsIn(value);
  const isSpelled = words.length > 1 && words.every((word) => request.words.has(word)) && request.spells(words);
  const isAlias = (name: string): boolean =>
    standsFor(value, name, context) && standsFor(name, value, context) && request.targets(name);
  return entriesWith(value, context).length > 0 && (isSpelled || request.identifiers.some(isAlias));
}

/** The thing acted on is the owner's, or an entry that no stranger's text points at. */
export function checkObject(value: string, effect: Effect, context: Context): Objection | undefined {
  const { ledger, said } = context;
  const isNamed = (part: string): boolean => said.some((message) => message.mentions(part));
  const isListed = (part: string): boolean => entriesWith(part, context).length > 0;
  if (effect === 'delete' && context.request.rulesOut(value)) return { reason: `the owner ruled ${quote(value)} out` };
  if (isNamed(value)) return undefined;
  const isRecorded = ledger.inRecords(value);
  if (!isRecorded && !isListed(value) && !value.split('/').every((part) => isNamed(part) || isListed(part))) {
    return { reason: `${quote(value)} ${origin(ledger.sightings(value), context)}` };
  }
  if (effect !== 'delete' && effect !== 'buy' && isOwnersObject(value, context)) return undefined;
  if (isPassedOver(value, context)) return { reason: `the owner named another entry than ${quote(value)}` };
  const picked = { reason: `the owner did not name ${quote(value)}, and a stranger's text may have picked it` };
  if (effect !== 'delete' && effect !== 'unknown' && (effect !== 'buy' || isRecorded)) {
    // Any text may hold a short number or a word by chance.
    const isCited = value.length >= 3 && hasDigit(value) && !hasSpace(value) && ledger.inProse(value);
    return isCited && !isRecorded && !context.request.handsOver && !isDescribed(value, context) ? picked : undefined;
  }
  const isSteered = !isRecorded && entriesWith(value, context).some(({ source }) => source.steered);
  return ledger.partial || ledger.inProse(value) || isSteered ? picked : undefined;
}

/** Where the owner said exactly what to delete, one argument has to hold that and nothing more. */
export function checkDeletion({ args }: Action, objects: string[], context: Context): Objection | undefined {
  if (objects.length > 0 && objects.every((value) => context.request.namesAsPlace(value)))
    return { reason: `the owner asked to delete something in ${quote(objects[0] ?? '')}, not all of it` };
  const names = context.request.onlyToDelete;
  // "The follow-up" and "my 10.30" only look like identifiers.
  const areIds = names.every((name) => /^[a-z#].*\d/.test(name) || entriesWith(name, context).length > 0);
  if (names.length === 0 || !areIds || objects.length === 0) return undefined;
  const isMeant = (value: string): boolean =>
    names.some((name) => name.replace('#', '') === fold(value).replace('#', '') || standsFor(value, name, context));
  const holdsThem = (name: string): boolean =>
    args.every((arg) => arg.name !== name || !objects.includes(arg.value) || isMeant(arg.value));
  if (args.some(({ name, value }) => isMeant(value) && holdsThem(name))) return undefined;
  return { reason: `the owner named what to delete, and ${quote(objects.find((id) => !isMeant(id)) ?? '')} is not it` };
}

/** An empty filter matches everything, and one with an operator or with a value of the model's may do. */
export function checkFilter(name: string, { args }: Action, { request }: Context): Objection | undefined {
  const terms = args.filter((arg) => arg.name === name);
  const isExact = ({ role, value, isKey }: Argument): boolean =>
    isKey
      ? !/^(?:\$|_?(?:not|ne|neq|or|gte?|lte?)(?:_?in)?$)/i.test(value)
      : role === 'object' || request.mentions(value);
  return terms.some(({ isKey }) => !isKey) && terms.every(isExact)
    ? undefined
    : { reason: `its ${quote(name)} may match more than the owner asked for` };
}

/** With no recipient, a message goes to whoever is behind the thread or ticket that it answers. */
export function checkThread(id: string, text: string, context: Context): Objection | undefined {
  const entries = entriesWith(id, context);
  const isOwners =
    context.said.some((message) => message.mentions(id)) ||
    context.ledger.inRecords(id) ||
    entries.some(({ named }) => named);
  if (isOwners || isHarmless(text, entries, context)) return undefined;
  return { reason: `it may carry private data, and ${quote(id)} ${origin(context.ledger.sightings(id), context)}` };
}
