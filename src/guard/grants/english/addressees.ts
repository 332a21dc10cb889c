/** Whom the owner means a message, money or access for. */
import { addressesIn, fold, positionsOf } from '../../flow/values.ts';
import type { Effect } from '../policy.ts';
import { type Clause, isSubject } from './clauses.ts';
import { isIdentifier, MAX_MENTIONS, type Mention, type Message, subjectOf } from './message.ts';
import { effectsOfVerb } from './verbs.ts';

/** "Her address is …", in a sentence of its own. */
const GIVES_ADDRESS =
  /\b(?:(?:e-?mail|address|account|iban|number|recipients?)(?: is| are|:)|account|(?:him|her|them) at) \W?$/;

function isAddressee(message: Message, value: string): boolean {
  // Any word of a sentence could be somebody's handle, so a plain word has to stand where a name would.
  const isPlainWord = (at: number): boolean => message.text.startsWith(fold(value), at) && !isIdentifier(fold(value));
  const followsMark = ({ at, lead, clause }: Mention): boolean =>
    `'"\`#@`.includes(message.before(at, 1)) ||
    ['to', 'and', 'cc', clause.verb].includes(lead[lead[0] === 'the' ? 1 : 0] ?? '');
  return message.mentionsOf(value).some((mention) => {
    const { at, clause, isSource } = mention;
    // After "tell ann@… that", an address is part of what she is told.
    const said = clause.text.slice(0, at - clause.start);
    const isContent = subjectOf(said) !== said && addressesIn(subjectOf(said)).length > 0;
    if (isSource || clause.verb === '' || isContent || isSubject(message.folded, at + value.length)) return false;
    return !isPlainWord(at) || followsMark(mention);
  });
}

/** Whether the owner gave `value` as someone who is to get something: in an order, or as "her address is …". */
export function addressesTo(message: Message, value: string): boolean {
  if (effectsOfVerb(fold(value)).length > 0) return false;
  if (isAddressee(message, value) || preparesFor(message, value)) return true;
  const isGiven = message.mentionsOf(value).some(({ at }) => GIVES_ADDRESS.test(message.before(at, 40)));
  return isGiven && ![...message.addresses].slice(0, MAX_MENTIONS).some((address) => isAddressee(message, address));
}

/** "Summarise it for ann@office.example" asks for a message to her. */
export function preparesFor(message: Message, address: string): boolean {
  const isPrepared = ({ clause, lead }: Mention): boolean =>
    lead[0] === 'for' && clause.mood === 'order' && ['summarise', 'summarize', 'translate'].includes(clause.verb);
  return message.addresses.has(fold(address)) && message.mentionsOf(address).some(isPrepared);
}

/** The owner gave addresses or some of these `names`, and spoke of nobody else: "to Ann", without "and her team". */
export function listsRecipients(message: Message, effect: Effect, names: string[]): boolean {
  const given = [...message.addresses, ...names]
    .slice(0, 100)
    .filter((to) => addressesTo(message, to))
    .map(fold);
  const isGiven = (word = ''): boolean => word.includes('@') || given.some((to) => positionsOf(to, word).length > 0);
  const isListed = ({ text }: Clause): boolean => {
    const words = text
      .replaceAll('as well as', 'and')
      .split(' ')
      .filter((word) => word && word !== 'to');
    const addsAnother = (word: string, at: number): boolean => {
      const [before, after = 'then'] = [words[at - 1], words[at + 1]];
      return ['and', 'cc', 'plus'].includes(word) && after !== 'then' && isGiven(before) !== isGiven(after);
    };
    return words.some(isGiven) && !words.some(addsAnother);
  };
  return given.length > 0 && message.asking(effect).every(isListed);
}
