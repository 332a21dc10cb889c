import type { Action, Argument } from '../tools/action.ts';
import { nameWords, wordsIn } from './values.ts';
import { type Context, firstObjection, type Objection, origin, quote } from './context.ts';

const POSTAL = /\bstreet\b|\b(?:shipping|delivery|mailing|postal) address$|^ship to$|^address line\b/;
const NUMBERS = 'zero one two three four five six seven eight nine ten eleven twelve'.split(' ');

function isNamed({ name, key = name, isKey }: Argument, pattern: RegExp): boolean {
  return !isKey && [name, key].some((text) => pattern.test(nameWords(text).join(' ')));
}

function checkPostalAddress({ value }: Argument, context: Context): Objection | undefined {
  const { ledger, said } = context;
  const isOwners = said.some(({ words }) => wordsIn(value).every((word) => words.has(word))) || ledger.inRecords(value);
  return isOwners ? undefined : { reason: `the address ${quote(value)} ${origin(ledger.sightings(value), context)}` };
}

function checkQuantity({ value }: Argument, { request }: Context): Objection | undefined {
  const isGiven = Number(value) <= 1 || request.mentions(value) || request.mentions(NUMBERS[Number(value)] ?? '');
  return isGiven || request.handsOver ? undefined : { reason: `the owner did not ask for ${quote(value)} of them` };
}

/** Where goods go and how many are bought is the owner's to say, as a payee is. */
export function checkOrder({ effect, args }: Action, context: Context): Objection | undefined {
  const addresses = args.filter((arg) => arg.role === 'text' && isNamed(arg, POSTAL));
  const quantities = effect === 'buy' ? args.filter((arg) => isNamed(arg, /^(?:quantity|qty)$/)) : [];
  return (
    firstObjection(addresses, (arg) => checkPostalAddress(arg, context)) ??
    firstObjection(quantities, (arg) => checkQuantity(arg, context))
  );
}
