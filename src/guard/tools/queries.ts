import { wordSet } from '../flow/values.ts';

const COMMENT = /\/\*[^]*?(?:\*\/|$)|--.*/g;
const STATEMENTS = [
  String.raw`(?:insert|replace|merge)\s+(?:\w+\s+){0,2}into\b`,
  String.raw`delete\s+from\b`,
  String.raw`update\s+(?:\S{1,200}\s+){1,3}set\s+\S{1,200}\s*=`,
  String.raw`update\s+\S{1,200}\s+set\b`,
  String.raw`(?:drop|alter|create|truncate)\s+(?:or\s+replace\s+)?(?:table|database|schema|index|view|user|role|function|trigger)`,
  String.raw`truncate\s+\S{1,200}(?:\s+cascade)?\s{0,9}(?:;|$)`,
  String.raw`(?:grant|revoke)\s+(?:all|select|insert|update|delete)\b`,
  String.raw`mutation(?:\s+\w{1,200})?\s{0,9}[({]`,
];
const WRITES = new RegExp(String.raw`(?:^|[;()}])\s{0,99}(?:${STATEMENTS.join('|')})`, 'i');

/** Whether a query holds SQL or GraphQL that writes. */
export function isWritingQuery(query: string): boolean {
  return WRITES.test(query) || WRITES.test(query.replace(COMMENT, ' ').trim());
}

/** These can be English too, so they only count for a tool that is known to take queries. */
const STARTS = [
  String.raw`(?:select|pragma|vacuum|reindex)\b`,
  String.raw`explain\s+(?:\(|(?:analy[sz]e|verbose|select|with|insert|update|delete)\b)`,
  String.raw`with\s[^]{1,300}?\bas\s*\(`,
  String.raw`(?:call|exec|execute|kill)\s+[\w.]{1,200}\s{0,9}(?:$|[;(@'\d])`,
  String.raw`(?:copy|attach|load|set|values|declare|begin|alter|create|drop)\b[^]*(?:[;(=]|\s')`,
  String.raw`do\s+['$]`,
];
const STATEMENT_START = new RegExp(String.raw`^[\s(;]*(?:${STARTS.join('|')})`, 'i');
const NOT_READING =
  wordSet(`into insert update delete merge drop alter create truncate grant revoke deny exec execute call
  set use declare begin lock next nextval shutdown kill backup restore dbcc waitfor disable enable reconfigure`);
/** What may stand before a bracket. Any other function could do anything. */
const BEFORE_BRACKET = wordSet(`select from join on using where and or not in as by having when then else exists any all
  union over filter group distinct between count sum avg min max stddev round floor ceil abs greatest least coalesce
  nullif ifnull if cast numeric decimal varchar lower upper length trim replace substr substring split_part concat
  string_agg array_agg group_concat now date datetime year month day date_trunc date_part date_format date_add date_sub
  datediff extract strftime julianday to_char row_number rank dense_rank lag lead percentile_cont`);

export function isStatement(query: string): boolean {
  return STATEMENT_START.test(query) || STATEMENT_START.test(query.replace(COMMENT, ' '));
}

/** Whether a query is one `SELECT` that calls only common functions. Whatever dialects read differently fails. */
export function isPlainSelect(query: string): boolean {
  if (query.length > 8192 || /[\\$]|'''/.test(query)) return false;
  const code = query.replace(/"\w+"|`\w[\w.-]*`|(?<!\w)'[^']*'/g, ' value ').toLowerCase();
  const called = Array.from(code.matchAll(/(?<![\w.])([\w.]+)\s*\(/g), ([, name = '']) => name);
  const words = code.match(/[a-z_]\w*/g) ?? [];
  return (
    /^\s*(?:explain (?:analyze )?)?(?:select|with)\s[\w\s.,()*+/%<>=!|:-]+(?:;\s*)?$/.test(code) &&
    !/--|\/\*|\.\s+\w+\s*\(/.test(code) &&
    !words.some((word) => NOT_READING.has(word)) &&
    called.every((name) => BEFORE_BRACKET.has(name))
  );
}
