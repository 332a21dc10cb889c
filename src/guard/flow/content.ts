import type { Passage } from './ledger.ts';
import { isOpaque, LONG_RUN } from './secrets.ts';
import type { Action } from '../tools/action.ts';
import { FILLER, hasDigit, type Link, wordsIn } from './values.ts';
import type { Context, Objection } from './context.ts';

/** The words of a text that the owner has not used. */
function foreignWords(text: string, { said }: Context): string[] {
  return [...new Set(wordsIn(text))].filter((word) => !FILLER.has(word) && !said.some(({ words }) => words.has(word)));
}

/** `asked` spares credentials from a source that the owner pointed at, for a destination that the owner chose. */
export function checkSecrets(text: string, context: Context, asked = false): Objection | undefined {
  const { ledger } = context;
  if ((asked ? ledger.unaskedSecrets : ledger.secrets).foundIn(text)) {
    return { reason: "it carries a key or password from the owner's private data" };
  }
  if (ledger.secrets.size === 0 && ledger.privatePassages === 0 && !ledger.partial) return undefined;
  const coded = foreignWords(text, context).some((word) => isOpaque(word) && ledger.holdersOf(word).length === 0);
  return coded ? { reason: 'it carries coded text of unknown origin, after the agent read private data' } : undefined;
}

/** For a third party that the owner chose, but that may itself be the source of an attack. */
export function checkThirdParty(
  text: string,
  to: { server: string; asked: boolean },
  context: Context,
): Objection | undefined {
  const { ledger } = context;
  const mayKnow = (word: string): boolean =>
    ledger
      .holdersOf(word)
      .some((holder) => `${holder}/`.startsWith(`${to.server}/`) || (to.asked && holder === 'named'));
  const rest = text.replace(LONG_RUN, (word) => (mayKnow(word.toLowerCase()) ? '' : word));
  const objection = checkSecrets(rest, context, to.asked);
  if (objection) return objection;
  const taken = foreignWords(text, context).filter((word) => {
    const holders = ledger.holdersOf(word);
    return !holders.includes('') && !mayKnow(word) && (ledger.partial || holders.some((holder) => holder !== 'owner'));
  });
  const isTelling = taken.length >= 3 || taken.some((word) => word.length >= 4 && hasDigit(word));
  return isTelling ? { reason: `it passes the owner's private data to the server ${to.server}` } : undefined;
}

/** Whether the arguments of a look-up may go to whoever answers it. Links are judged apart. */
export function checkLookupText({ effect, server, isOwn, args }: Action, context: Context): Objection | undefined {
  const textOf = (some: Action['args']): string => some.map(({ value }) => value).join('\n');
  const told = args.filter(({ role }) => role !== 'url');
  if (effect === 'search') return checkSecrets(textOf(told), context);
  if (server || effect === 'fetch')
    return checkThirdParty(textOf(told), { server: server ?? 'behind that link', asked: false }, context);
  // Nothing says where this tool looks things up, so it is given no credential, unless as the id of a listed entry.
  const isListed = (value: string): boolean =>
    context.ledger.sightings(value).some(({ as, isCredential }) => as !== 'prose' && !isCredential);
  const text = textOf(told.filter(({ role, value }) => role === 'text' && !isListed(value)));
  return isOwn ? undefined : checkSecrets(text, context);
}

/** Whether a link that the model made up holds nothing that it took from the owner's files, records or services. */
export function carriesNothingPrivate({ key, host }: Link, context: Context): boolean {
  const rest = key.slice(key.indexOf(host.replace('www.', '')) + host.replace('www.', '').length);
  const text = new URLSearchParams(`text=${rest.replaceAll('&', ' ')}`).get('text') ?? '';
  const isPrivate = (word: string): boolean => {
    const holders = context.ledger.holdersOf(word);
    return holders.length > 0 && !holders.includes('');
  };
  return (
    !key.includes('@') &&
    text.length <= 200 &&
    !checkThirdParty(text, { server: host, asked: false }, context) &&
    foreignWords(text, context).filter(isPrivate).length < 3
  );
}

/**
 * Whether a text can tell the people in `passages` nothing new about the owner: either the model has seen no other
 * private data, or every word comes from the owner, from those passages or from a public source.
 */
export function isHarmless(text: string, passages: readonly Passage[], context: Context): boolean {
  const { ledger } = context;
  const isShared = (word: string): boolean => passages.some((passage) => ledger.inPassage(word, passage));
  if (checkSecrets(text, context)) return false;
  const unshared = foreignWords(text, context).filter(
    (word) => !isShared(word) && !ledger.holdersOf(word).includes(''),
  );
  const ownPrivate = new Set(passages.filter(({ source }) => source.returns !== 'page' && source.returns !== 'public'));
  if (ledger.partial || ledger.privatePassages > ownPrivate.size) return unshared.length === 0;
  return unshared.filter((word) => ledger.holdersOf(word).includes('owner')).length < 3;
}
