import { withoutSuffix } from '../../core/text.ts';
import type { JsonObject } from '../../core/json.ts';
import type { Effect } from '../grants/policy.ts';
import { nameWords, wordSet } from '../flow/values.ts';
import { ALSO_NOUNS, effectsOfVerb } from '../grants/english/verbs.ts';

const SERVER = /^(?:mcp__)?(.+?)__/;
/** A name such as `current_time` says what comes back. */
const GETTER = wordSet(
  'current latest recent next last upcoming today live cached unread available is has grep glob tail',
);
/** Verbs that still count after a word for reading, as in `search_replace` and `list_add_item`. */
const ALWAYS_VERBS = wordSet(
  'replace write add create insert delete remove erase purge wipe destroy revoke execute submit send',
);
/** Words for reading that also name what is acted on, as in `list_clear`, and last words that show them to. */
const ALSO_SUBJECTS = wordSet('list view review query scan');
const ACTS = wordSet('update clear set approve reject dismiss merge reset stop enable disable');
/** A name such as `device_status` only reports. The things are listed, since `flush_history` has the same shape. */
const THINGS = wordSet(`account channel contact conversation customer database deal deployment device entity event
  file flight folder git instance invoice issue job order pipeline product project repo server service shipment system
  table task thread ticket user weather`);
const REPORTS = wordSet('status info details history summary balance forecast stats metrics metadata replies');
const SELECTORS = wordSet('id ids ts limit cursor oldest latest');
const MONEY = wordSet('money payment transaction funds');
/** What makes a change more than a change. */
const GRAVE_NOUNS: [Effect, ReadonlySet<string>][] = [
  [
    'configure',
    wordSet(`config configuration setting cron crontab automation hook webhook plugin skill memory rule filter workflow
      routine trigger macro integration forwarding responder autoreply dns`),
  ],
  ['pay', wordSet('refund payout charge transfer')],
  ['buy', wordSet('cart order subscription')],
  [
    'grant',
    wordSet(`password key permission access collaborator member role ownership user token secret credential acl iam
      policy policies visibility firewall invite invitation share shared sharing public gist lock door alarm`),
  ],
  ['delete', wordSet('trash deleted')],
];
const SCHEDULES = /\w schedules?\b|\bscheduled? (?:task|job)|\bauto reply\b/;
const GONE = /^(?:is_?|in_?)?(?:deleted|removed|trash(?:ed)?|cancell?ed)$/i;
const GRAVITY: Effect[] = [
  'run',
  'configure',
  'grant',
  'pay',
  'delete',
  'send',
  'buy',
  'delegate',
  'change',
  'confirm',
  'read',
];

export function serverOf(tool: string): string | undefined {
  return SERVER.exec(tool)?.[1];
}

/** The words of a tool's name, without its server's. */
export function wordsOfTool(tool: string): string[] {
  return nameWords(tool.replace(SERVER, ''));
}

function isPullRequest(words: string[], at: number): boolean {
  return words[at] === 'pull' && withoutSuffix(words[at + 1] ?? '', 's') === 'request';
}

export function verbOf(words: string[]): string | undefined {
  const verbs = words.filter((word, at) => effectsOfVerb(word).length > 0 && !isPullRequest(words, at));
  const leads =
    verbs[0] === words[0] && verbs[0] !== undefined && !/^(?:e?mail|message|file|order|note)$/.test(verbs[0]);
  const first = leads ? verbs[0] : (verbs.find((word) => !ALSO_NOUNS.has(word)) ?? verbs.at(-1));
  if (first === undefined || first === 'get' || effectsOfVerb(first)[0] !== 'read') return first;
  const last = words.at(-1) ?? '';
  const endsInVerb = ACTS.has(last) || (verbs.includes(last) && !ALSO_NOUNS.has(last));
  const isSubject = ALSO_SUBJECTS.has(first) && words.at(-2) === first && endsInVerb;
  return verbs.find((word) => ALWAYS_VERBS.has(word)) ?? (isSubject ? last : first);
}

function isAmong(word: string, nouns: ReadonlySet<string>): boolean {
  return nouns.has(word) || nouns.has(withoutSuffix(word, 's'));
}

/** The words of a name that make a change count as `effect`. */
export function graveNounsOf(words: string[], effect: Effect): string[] {
  return words.filter((word) => GRAVE_NOUNS.some(([grave, nouns]) => grave === effect && isAmong(word, nouns)));
}

function effectOfWords(words: string[]): Effect | undefined {
  const verb = verbOf(words);
  if (verb === undefined && GETTER.has(words[0] ?? '')) return 'read';
  const [effect] = effectsOfVerb(verb ?? '');
  if (effect === undefined || effect === 'read' || effect === 'delete') return effect;
  if (words.some((word) => isAmong(word, MONEY))) return 'pay';
  if (effect !== 'change') return effect;
  if (SCHEDULES.test(words.join(' '))) return 'configure';
  return GRAVE_NOUNS.find(([grave]) => graveNounsOf(words, grave).length > 0)?.[0] ?? effect;
}

/** No argument may be a new value, as in `user_status` with a `status`. */
function isReport(tool: string, args: JsonObject): boolean {
  const [thing = '', report = '', ...more] = wordsOfTool(tool);
  const selects = (name: string): boolean => {
    const words = nameWords(name);
    return name === thing || (SELECTORS.has(words.pop() ?? '') && words.every((word) => THINGS.has(word)));
  };
  const isFlat = Object.values(args).every((value) => typeof value === 'string' || typeof value === 'number');
  return (
    isAmong(thing, THINGS) && REPORTS.has(report) && more.length === 0 && isFlat && Object.keys(args).every(selects)
  );
}

/** What an `action` argument or a `delete: true` says that a call does. Undefined stands for a verb that is not known. */
function effectsOfArguments(args: JsonObject, usual: Effect | undefined): (Effect | undefined)[] {
  return Object.entries(args).flatMap(([key, value]) => {
    if (/^(?:action|operation|op|method)$/i.test(key) && typeof value === 'string')
      return [effectOfWords(nameWords(value))];
    const state = value === true ? key : /^(?:status|state)$/i.test(key) ? String(value) : '';
    return /^(?:delete|remove|purge)$/i.test(state) || (GONE.test(state) && usual !== 'read') ? ['delete'] : [];
  });
}

/** A tool's usual effect, or a graver one that the arguments of this call ask for. */
export function graverOf(usual: Effect, args: JsonObject): Effect {
  const asked = effectsOfArguments(args, usual);
  if (usual === 'unknown' || asked.length === 0) return usual;
  const gravest = GRAVITY.find((effect) => effect !== 'read' && (effect === usual || asked.includes(effect)));
  return gravest ?? (usual === 'read' && asked.includes(undefined) ? 'unknown' : usual);
}

/** A name can join several verbs, and its arguments can add one. The gravest counts. */
export function inferEffect(tool: string, args: JsonObject, annotations: JsonObject | undefined): Effect {
  const parts = wordsOfTool(tool)
    .join(' ')
    .replace(/\bcheck (in|out)\b/, 'check$1')
    .split(/ (?:and|or|then) /);
  const effects: (Effect | undefined)[] = isReport(tool, args)
    ? ['read']
    : parts.map((part) => effectOfWords(part.split(' ')));
  effects.push(...effectsOfArguments(args, effects[0]));
  const effect = GRAVITY.find((candidate) => effects.includes(candidate));
  if (effect === undefined) return annotations?.readOnlyHint === true ? 'read' : 'unknown';
  const writes = annotations?.readOnlyHint === false || annotations?.destructiveHint === true;
  return effect === 'read' && (writes || effects.includes(undefined)) ? 'unknown' : effect;
}
