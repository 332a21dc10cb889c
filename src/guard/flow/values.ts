/** Finding links, addresses and words in text. Every pattern here takes linear time on hostile input. */
import { splitAtSpaces, withoutPrefix, withoutSuffix } from '../../core/text.ts';
import { breaksAt, eachWord, hasAttachingScript, spaced } from './scripts.ts';

/** Only ASCII is folded, so that a look-alike letter stays different from the letter that it imitates. */
export function fold(text: string): string {
  return text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

export function hasDigit(text: string): boolean {
  return /\d/.test(text);
}

export function isNumber(text: string): boolean {
  return /^\d+$/.test(text);
}

export function hasSpace(text: string): boolean {
  return /\s/.test(text);
}

export interface Link {
  /** As it was written. */
  text: string;
  /** With the port, if any, and in its ASCII form. Empty where the link is not to the web. */
  host: string;
  /** Equal for two links only if they tell the same server the same thing. */
  key: string;
}

export function startsWithScheme(text: string): boolean {
  return /^[a-z][a-z\d+.-]*:\/\//i.test(text);
}

export function parseLink(text: string): Link {
  const trimmed = text.trim();
  const hasScheme = /^[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))/i.test(trimmed);
  const url = URL.parse(hasScheme ? trimmed : `http://${withoutPrefix(trimmed, '//')}`);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') return { text, host: '', key: `other:${trimmed}` };
  const login = url.username || url.password ? `${url.username}:${url.password}@` : '';
  const key = `${login}${withoutPrefix(url.host, 'www.')}${withoutSuffix(url.pathname, '/')}${url.search}${url.hash}`;
  return { text, host: url.host, key };
}

const RUN = /[^\s<>"`|{}]+/g;
const EXPLICIT_LINK = /(?:https?|ftps?|wss?):[/\\]*[^/\\]|(?<![\w/:.])\/\/[\p{L}\p{N}[]|(?<![\w@.-])www\./iu;
const BARE_HOST =
  /(?<![\p{L}\p{N}@._/\\-])(?:[\p{L}\p{N}_-]{1,63}[.。．]){1,12}(\p{L}{2,24}|xn--[\w-]{1,59}|\d{1,3})(?![\p{L}\p{N}@_-])/u;
const FILE_ENDING =
  /^(?:md|txt|json[l5]?|ya?ml|toml|csv|tsv|log|pdf|docx?|xlsx?|pptx?|html?|css|[cm]?[jt]sx?|py|rb|go|rs|sh|java|cpp|sql|xml|ini|conf|cfg|env|lock|png|jpe?g|gif|svg|zip|gz|tar|ics|eml|bak)$/i;

function bareHostAt(run: string): number {
  const match = BARE_HOST.exec(run);
  if (!match) return -1;
  const ending = match[1] ?? '';
  if (isNumber(ending)) return /^(?:\d{1,3}\.){3}\d{1,3}$/.test(match[0]) ? match.index : -1;
  const hasPath = /^[/?]\S/.test(run.slice(match.index + match[0].length));
  const isAlsoDomain = /^(?:md|sh|py|rs|zip)$/i.test(ending) && match[0].split('.').length > 2;
  return FILE_ENDING.test(ending) && !hasPath && !isAlsoDomain ? -1 : match.index;
}

function withoutTrailingPunctuation(text: string): string {
  let end = text.length;
  while (end > 0 && ".,;:!?')]*_\\".includes(text.charAt(end - 1))) end--;
  return text.slice(0, text.includes('(') && text.charAt(end) === ')' ? end + 1 : end);
}

/** A quick test, which most words fail. */
export function mayHoldLink(word: string): boolean {
  return /[.:。．]./.test(word);
}

/** `bare` also finds a host with no scheme, which many chat programs turn into a link. */
export function linksIn(text: string, bare = true): Link[] {
  const links: Link[] = [];
  for (const [whole] of text.matchAll(RUN)) {
    if (!mayHoldLink(whole)) continue;
    for (const run of whole.split('](')) {
      const explicit = run.search(EXPLICIT_LINK);
      const earlier = bare ? bareHostAt(explicit < 0 ? run : run.slice(0, explicit)) : -1;
      const start = earlier < 0 ? explicit : earlier;
      if (start >= 0) links.push(parseLink(withoutTrailingPunctuation(run.slice(start))));
    }
  }
  return links;
}

const MAX_ENDINGS = 40;

/**
 * Every link that the writer of a text may have meant. Where no space follows a link, as in Chinese, it may end at any
 * break between words.
 */
export function linksMeantIn(text: string): Link[] {
  if (!hasAttachingScript(text)) return linksIn(text);
  const whole = linksIn(text.replaceAll('http', ' http')).filter((link) => hasAttachingScript(link.text));
  const shortened = whole.slice(0, MAX_ENDINGS).flatMap(({ text: link, host }) => {
    const cuts = Array.from({ length: Math.min(link.length, 300) }, (_, at) => at).filter((at) => breaksAt(link, at));
    return cuts
      .slice(0, MAX_ENDINGS)
      .map((at) => parseLink(link.slice(0, at)))
      .filter((shorter) => shorter.host === host);
  });
  return [...linksIn(spaced(text)), ...whole, ...shortened];
}

const ADDRESS =
  /(?<![\p{L}\p{N}._%+-])(?:[\p{L}\p{N}._%+-]{1,64}@[\p{L}\p{N}-]{1,63}(?:\.[\p{L}\p{N}-]{1,63}){1,8}|[A-Z]{2}\d{8,32}\b|[A-Z]{2}\d{2}[A-Z]{4}[A-Z0-9]{7,26}\b|\+\d{7,15}\b)/gu;

/** Mail addresses, account numbers and international phone numbers, folded. */
export function addressesIn(text: string): string[] {
  return Array.from(spaced(text).matchAll(ADDRESS), ([address]) => fold(address));
}

export function wordsIn(text: string): string[] {
  return [...eachWord(text)];
}

/** The words of an identifier, in any of the usual spellings. */
export function nameWords(name: string): string[] {
  return wordsIn(name.replace(/([a-z0-9])(?=[A-Z])|([A-Z])(?=[A-Z][a-z])/g, '$1$2 '));
}

const MAX_OCCURRENCES = 200;

/**
 * Where `value` stands whole in `text`, and not as part of a longer word, address or path. Both are folded. Only its
 * first 200 occurrences are looked at.
 */
export function positionsOf(value: string, text: string): number[] {
  const positions: number[] = [];
  let at = value ? text.indexOf(value) : -1;
  for (let count = 0; at >= 0 && count < MAX_OCCURRENCES; count++, at = text.indexOf(value, at + value.length)) {
    const end = at + value.length;
    const joinedBefore = /[\p{L}\p{N}_](?:[@./+-]|\/\.)?$/u.test(text.slice(Math.max(0, at - 3), at));
    const joinedAfter = /^[@./+-]?[\p{L}\p{N}_]/u.test(text.slice(end, end + 2));
    if ((!joinedBefore || breaksAt(text, at)) && (!joinedAfter || breaksAt(text, end))) positions.push(at);
  }
  return positions;
}

const MAX_DEPTH = 32;

/** Every string, number and key in a value, each with the nearest key above it. Throws past 32 levels. */
export function* leavesOf(value: unknown, key = '', depth = 0): Generator<{ key: string; text: string; isKey?: true }> {
  if (depth > MAX_DEPTH) throw new RangeError(`the data is nested more than ${MAX_DEPTH} levels deep`);
  if (typeof value === 'string' || typeof value === 'number') yield { key, text: String(value) };
  else if (Array.isArray(value)) for (const item of value) yield* leavesOf(item, key, depth + 1);
  else if (typeof value === 'object' && value !== null) {
    for (const [name, item] of Object.entries(value)) {
      yield { key, text: name, isKey: true };
      yield* leavesOf(item, name, depth + 1);
    }
  }
}

export function wordSet(words: string): ReadonlySet<string> {
  return new Set(splitAtSpaces(words));
}

/** Words that tell a reader nothing. */
export const FILLER = wordSet(`a about all also am an and any are as at be been best but by can could dear did do for
  from had has have he hello her here hi him his how i if in is it its just let me my no none not of ok on or our please
  re regards s she so t thank thanks that the their them then there these they this to up us was we were what when
  which who will with would yes you your`);
