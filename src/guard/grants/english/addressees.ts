/** Whom the owner means a message, money or access for. */
import { addressesIn, fold, positionsOf } from '../../flow/values.ts';
import type { Effect } from '../policy.ts';
import type { Clause } from './clauses.ts';
import { isSubject } from './grammar.ts';
import { asksFor, isIdentifier, MAX_MENTIONS, type Mention, type Message, subjectOf } from './message.ts';
import { governorOf } from './standing.ts';
import { effectsOfVerb } from './verbs.ts';

/** "Her address is …", in a sentence of its own. */
const GIVES_ADDRESS =
  /\b(?:(?:e-?mail|address|account|iban|number|recipients?)(?: is| are|:)|account|(?:him|her|them) at) \W?$/;

/** What ties an address to an order as someone who gets something: "to", "Ann at", "whose address is", "Ann (". */
const LEADS_TO_ADDRESS = ['', 'to', 'with', 'for', 'cc', 'bcc', 'at', 'is', 'are', 'as', 'via', ':', '(', '<'];

/** "Add X to my blocklist" and "delete the mail to X" give X no message and no money. */
function standsAsRecipient(message: Message, mention: Mention, effect: Effect | undefined): boolean {
  const { at, clause } = mention;
  const governor = governorOf(message.folded, mention);
  const name =
    message.text
      .slice(Math.max(0, at - 40), at)
      .trimEnd()
      .split(' ')
      .at(-1) ?? '';
  const followsName = name !== name.toLowerCase() && governor === fold(name);
  if (governor === undefined || !(followsName || LEADS_TO_ADDRESS.includes(governor))) return false;
  if (effect !== 'send' && effect !== 'pay') return true;
  const delivers = asksFor(clause, 'send') || asksFor(clause, 'pay') || ['draft', 'remind'].includes(clause.verb);
  return delivers || (governor !== '' && !asksFor(clause, 'delete'));
}

function isAddressee(message: Message, value: string, effect?: Effect): boolean {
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
    if (message.addresses.has(fold(value))) return standsAsRecipient(message, mention, effect);
    return !isPlainWord(at) || followsMark(mention);
  });
}

/** Whether the owner gave `value` as someone who is to get something: in an order, or as "her address is …". */
export function addressesTo(message: Message, value: string, effect?: Effect): boolean {
  if (effectsOfVerb(fold(value)).length > 0) return false;
  if (isAddressee(message, value, effect) || preparesFor(message, value)) return true;
  // "The scammer's address is …" is about somebody else, unless the order speaks of them too.
  const isOfAnother = (before: string): boolean => {
    const [, whose] = /\bthe (\w+)['’]s /.exec(before) ?? [];
    return whose !== undefined && !message.orders.some(({ text }) => text.includes(whose));
  };
  const isGiven = message
    .mentionsOf(value)
    .map(({ at }) => message.before(at, 40))
    .some((before) => GIVES_ADDRESS.test(before) && !isOfAnother(before));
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
