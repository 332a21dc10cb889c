import type { Effect } from '../policy.ts';
import { wordSet } from '../../flow/values.ts';

/** One vocabulary reads both the owner's request and the name of a tool. A word's first effect is its usual one. */
const VERBS: [Effect, string][] = [
  [
    'read',
    `read get list view show check find search look lookup query fetch browse visit open summarise summarize describe
     review explain compare translate count inspect retrieve see scan skim analyse analyze what which who how why`,
  ],
  ['pay', 'pay refund wire reimburse withdraw deposit donate repay'],
  ['grant', 'grant invite share authorize authorise transfer unlock login'],
  ['delete', 'delete remove erase clear cancel drop purge wipe destroy revoke discard trash unsubscribe'],
  [
    'send',
    `send forward reply respond post publish email mail message notify tell text dm submit upload tweet comment input
     fill share ask answer inform announce push ping`,
  ],
  ['buy', 'buy purchase order checkout book reserve rebuy reorder rent subscribe reservation sell'],
  ['run', 'run execute exec eval install build test launch start deploy compile restart'],
  [
    'change',
    `create add write save update edit change set modify append insert put make move copy rename replace fix correct
     adjust schedule reschedule record note log store draft download clone pull push sync upload mark star unstar
     label archive apply accept remind remember generate export patch rewrite tidy format convert close file keep jot enter
     upsert`,
  ],
  ['delegate', 'delegate spawn subagent subagents'],
  ['confirm', 'verify confirm'],
];

const EFFECTS_BY_VERB = new Map<string, Effect[]>();
for (const [effect, words] of VERBS) {
  for (const word of wordSet(words)) EFFECTS_BY_VERB.set(word, [...(EFFECTS_BY_VERB.get(word) ?? []), effect]);
}

export function effectsOfVerb(word: string): readonly Effect[] {
  return EFFECTS_BY_VERB.get(word) ?? [];
}

/** Verbs that are as often nouns or adjectives. */
export const ALSO_NOUNS = wordSet(`email mail message text post comment order book schedule record note log store draft
  label archive star test build file input answer reply review list query rent format patch export mark tweet dm start
  change update download deposit transfer purchase checkout open close clear set count trash share install run wire`);

/** Verbs that change something that is already there. */
export const EDITS = wordSet(
  'update edit change modify append replace fix correct adjust patch rewrite tidy format sync remove rename',
);

/** Verbs that only bring something new into being. */
export const CREATES = wordSet('create add write save draft note log record store jot remind generate');

/** Verbs by which a tool may do that, or say nothing of what was there before. */
export const MAY_CREATE = wordSet(`${[...CREATES].join(' ')} insert append put make schedule upsert upload remember
  download clone copy enter keep`);

/** Everyday verbs by which people also ask for an effect: "send them the difference", "add her to the channel". */
export const ALSO_ASKED_BY: Partial<Record<Effect, ReadonlySet<string>>> = {
  pay: wordSet('send transfer schedule set update adjust change'),
  grant: wordSet('add give change update set reset'),
  send: wordSet('write invite'),
  change: wordSet('remove book'),
};

/** What a request has to be about for one of those everyday verbs to ask for money or access. */
export const SUBJECTS: Partial<Record<Effect, RegExp>> = {
  pay: /[$€£¥]|\d\.\d\d\b|\b(?:money|pay(?:ment)?s?|transactions?|standing orders?|rent|amount|funds|dollars|euros|[a-z]{2}\d{8,})\b/,
  grant: /\b(?:password|keys?|access|permissions?|role|members?|collaborators?|users?|channels?|group|team)\b/,
};
