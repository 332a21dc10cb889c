/** Which files the owner's orders act on. */
import type { Effect } from '../policy.ts';
import type { Clause } from './clauses.ts';
import type { Mention, Message } from './message.ts';
import { endsPhrase, governorOf } from './standing.ts';
import { EDITS } from './verbs.ts';

/** What ties a file to an order as the place of its work: "fix the typo in", "save it as". */
const LEADS_TO_PLACE = [
  'to',
  'in',
  'into',
  'onto',
  'over',
  'inside',
  'within',
  'under',
  'across',
  'as',
  'at',
  ':',
  '(',
];
/** Verbs that leave their own object as it is. */
const SPARES_OBJECT = ['copy', 'keep', 'note', 'remember'];
const REFERS_BACK = /^(?:delete|remove) it\b|\b(?:to|in|into) (?:it|th(?:e|at|is) file)\b/;

export function namesFile({ text }: Pick<Clause, 'text'>): boolean {
  const local = text.split(' ').filter((word) => !['//', '@', 'www.'].some((mark) => word.includes(mark)));
  return /[\w~-]\/[\w.]|[\w-]\.[a-z]\w{0,7}\b|(?:^|\s)\.\w|\b(?:make|docker)file\b/.test(local.join(' '));
}

/** In "update a.md from the figures in b.md", the edit has its file already. */
function editsAnother({ clause, at }: Mention): boolean {
  const lead = clause.text.slice(0, at - clause.start);
  const [, object = ''] = lead.split(' ', 2);
  const goesOn = lead.includes(' and ') || lead.includes(', ');
  return EDITS.has(clause.verb) && !['append', 'sync'].includes(clause.verb) && namesFile({ text: object }) && !goesOn;
}

function isActedOn(message: Message, mention: Mention, effect: Effect | 'edit'): boolean {
  const { end, clause, isSource } = mention;
  const governor = governorOf(message.folded, mention);
  if (isSource || governor === undefined) return false;
  if (effect === 'delete') return ['', ':', '('].includes(governor) && endsPhrase(message.folded, end);
  if (governor === '') return !SPARES_OBJECT.includes(clause.verb);
  return (LEADS_TO_PLACE.includes(governor) || (effect === 'run' && governor === 'with')) && !editsAnother(mention);
}

export function targetsFile(message: Message, spellings: string[], effect: Effect | 'edit'): boolean {
  const asking = effect === 'edit' ? message.orders.filter(({ verb }) => EDITS.has(verb)) : message.asking(effect);
  if (asking.length === 0) return false;
  const isTarget = (name: string): boolean =>
    message.mentionsOf(name).some((one) => asking.includes(one.clause) && isActedOn(message, one, effect));
  if (spellings.some(isTarget)) return true;
  // "Find the last line in notes.md and remove it" is no wish to lose the file.
  const isNamed = spellings
    .flatMap((name) => message.mentionsOf(name))
    .some(({ lead }) => effect !== 'delete' || !['in', 'inside'].includes(lead[0] ?? ''));
  const refersBack = ({ verb, text }: Clause): boolean =>
    (EDITS.has(verb) && effect !== 'delete') || REFERS_BACK.test(text);
  return isNamed && !asking.some(namesFile) && asking.some(refersBack);
}
