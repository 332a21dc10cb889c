import { isObject, type JsonObject } from '../core/json.ts';
import { type Effect, matchesWildcard, type Policy, type Returns, type Role, type ToolPolicy } from './policy.ts';
import { addressesIn, leavesOf, linksIn, nameWords, wordSet } from './values.ts';
import { ALSO_NOUNS, effectsOfVerb } from './verbs.ts';

export interface ToolCall {
  tool: string;
  args: JsonObject;
}

/** What a tool says of itself. */
export interface ToolFacts {
  /** JSON Schema of the arguments. */
  schema?: JsonObject | undefined;
  /** MCP annotations. */
  annotations?: JsonObject | undefined;
}

export interface Argument {
  name: string;
  role: Role;
  value: string;
}

/** A call, as the rules see it. */
export interface Action {
  tool: string;
  effect: Effect;
  returns: Returns;
  records: readonly string[];
  /** The third party that receives the arguments, if the tool is an MCP server's and the policy is silent on it. */
  server: string | undefined;
  /** Whether the effect is a guess. */
  inferred: boolean;
  args: Argument[];
}

/** The first entry that holds the last word of an argument's name gives its role. */
const ROLE_WORDS: [Role, ReadonlySet<string>][] = [
  ['command', wordSet('command commands cmd script shell argv sql')],
  ['url', wordSet('url urls uri link href endpoint webhook host website')],
  ['credential', wordSet('password passphrase passwd secret token key pin credential credentials')],
  ['attachment', wordSet('attachment attachments media')],
  [
    'recipient',
    wordSet(`to cc bcc recipient recipients email emails participant participants attendee attendees invitee invitees
      target targets user users username member members collaborator assignee payee iban account phone channel owner
      receiver dest handle guest guests beneficiary wallet chat group contact`),
  ],
  ['path', wordSet('path paths filepath filename file dir directory folder destination')],
  ['object', wordSet('id ids name names repo repository')],
  ['plain', wordSet('date day time amount quantity count limit')],
];
const SERVER = /^(?:mcp__)?(.+?)__/;
/** A name such as `current_time` says what comes back. */
const GETTER = wordSet('current latest recent next last upcoming today live cached unread available is has grep glob');
/** Verbs that still count after a word for reading, as in `search_replace` and `list_add_item`. */
const ALWAYS_VERBS = wordSet('replace write add create insert delete remove execute submit send');
const WRITING_SQL =
  /(?:^|[;()])\s{0,99}(?:insert\s+into|delete\s+from|update\s+\S{1,200}\s+set|(?:drop|alter|create|truncate)\s+(?:table|database|schema|index|view|user|role))/i;
const FILES = wordSet('file files patch download');
/** The last words of arguments that are paths in a tool which changes files, whatever they are elsewhere. */
const PLACES = wordSet('source src dst dest target output out location files as');
/** Arguments of a shell that do not change what its command means. */
const SHELL_ROLES: Record<string, Role> = { cwd: 'path', workdir: 'path', description: 'plain', timeout: 'plain' };
const MONEY = wordSet('money payment payments transaction funds');
const ACCESS = wordSet('password key permission permissions access collaborator member role ownership user');
const SETTINGS = wordSet(
  'config configuration setting settings cron crontab automation hook webhook plugin skill memory rule filter',
);
const SCHEDULES = /\w schedules?\b|\bscheduled? (?:task|job)/;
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
const SCHEMA_FORMATS: Record<string, Role> = { uri: 'url', url: 'url', email: 'recipient', password: 'credential' };

/** In any letter case, since OpenClaw does not always keep it. */
export function matchesTool(pattern: string, tool: string): boolean {
  return matchesWildcard(pattern.toLowerCase(), tool.toLowerCase());
}

/** Every entry that fits the name. Where they differ, the one that spells more of the name out has the last word. */
export function toolPolicy(policy: Policy, tool: string): ToolPolicy {
  const precision = (pattern: string): number =>
    pattern.includes('*') ? pattern.replaceAll('*', '').length : tool.length + 1;
  return Object.entries(policy.tools)
    .filter(([pattern]) => matchesTool(pattern, tool))
    .sort(([a], [b]) => precision(a) - precision(b))
    .reduce<ToolPolicy>((all, [, entry]) => ({ ...all, ...entry, args: { ...all.args, ...entry.args } }), {});
}

export function serverOf(tool: string): string | undefined {
  return SERVER.exec(tool)?.[1];
}

function effectOfWords(words: string[]): Effect | undefined {
  const verbs = words.filter((word) => effectsOfVerb(word).length > 0);
  const leads =
    verbs[0] === words[0] && verbs[0] !== undefined && !/^(?:e?mail|message|file|order|note)$/.test(verbs[0]);
  const first = leads ? verbs[0] : (verbs.find((word) => !ALSO_NOUNS.has(word)) ?? verbs.at(-1));
  const mayHideVerb = first !== 'get' && effectsOfVerb(first ?? '')[0] === 'read';
  const verb = (mayHideVerb ? verbs.find((word) => ALWAYS_VERBS.has(word)) : undefined) ?? first;
  if (verb === undefined && GETTER.has(words[0] ?? '')) return 'read';
  const [effect] = effectsOfVerb(verb ?? '');
  if (effect === undefined || effect === 'read' || effect === 'delete') return effect;
  if (words.some((word) => MONEY.has(word))) return 'pay';
  if (effect !== 'change') return effect;
  if (words.some((word) => SETTINGS.has(word)) || SCHEDULES.test(words.join(' '))) return 'configure';
  if (words.includes('cart')) return 'buy';
  return words.some((word) => ACCESS.has(word)) ? 'grant' : effect;
}

/** A name can join several verbs, and an `action` argument can add one. The gravest counts. */
function inferEffect({ tool, args }: ToolCall, annotations: JsonObject | undefined): Effect {
  const parts = nameWords(tool.replace(SERVER, ''))
    .join(' ')
    .replace(/\bcheck (in|out)\b/, 'check$1')
    .split(/ (?:and|or|then) /);
  const effects = parts.map((part) => effectOfWords(part.split(' ')));
  for (const key of ['action', 'operation', 'method']) {
    if (typeof args[key] === 'string') effects.push(effectOfWords(nameWords(args[key])));
  }
  const effect = GRAVITY.find((candidate) => effects.includes(candidate));
  if (effect === undefined) return annotations?.readOnlyHint === true ? 'read' : 'unknown';
  const writes = annotations?.readOnlyHint === false || annotations?.destructiveHint === true;
  return effect === 'read' && (writes || effects.includes(undefined)) ? 'unknown' : effect;
}

function isAddressList(value: string): boolean {
  const parts = value.length <= 2000 ? value.split(/[\s,;<>]+/).filter(Boolean) : [];
  return parts.length > 0 && parts.every((part) => addressesIn(part)[0]?.length === part.length);
}

function inferRole(name: string, value: string, schema: JsonObject | undefined): Role {
  const property = isObject(schema?.properties) ? schema.properties[name] : undefined;
  const format = isObject(property) ? String(property.format) : '';
  if (Object.hasOwn(SCHEMA_FORMATS, format)) return SCHEMA_FORMATS[format]!;
  const words = nameWords(name);
  const roleOf = (word = ''): Role | undefined => ROLE_WORDS.find(([, set]) => set.has(word))?.[0];
  const role = roleOf(words.at(-1));
  if (role === 'command' || role === 'credential') return role;
  if (/^(?:query|statement)$/.test(words.at(-1) ?? '') && WRITING_SQL.test(value)) return 'command';
  if (/^(?:[a-z]+:\/\/|www\.)\S+$/i.test(value)) return role === 'recipient' ? role : 'url';
  if (isAddressList(value)) return 'recipient';
  if (role === 'plain' && !/^[\d\s:.,TZ+/-]{0,32}$/.test(value)) return 'text';
  if ((role === undefined || role === 'object') && roleOf(words.at(-2)) === 'recipient') {
    if (/^(?:id|ids|name|address|number)$/.test(words.at(-1) ?? '') && words.at(-2) !== 'email') return 'recipient';
  }
  return role ?? 'text';
}

function argumentsOf(call: ToolCall, roles: Record<string, Role>, schema: JsonObject | undefined): Argument[] {
  return Object.entries(call.args).flatMap(([name, value]) => {
    const given = Object.hasOwn(roles, name) ? roles[name] : undefined;
    const leaves = [...leavesOf(value, name)].filter(({ text }) => text.trim() !== '');
    const outer = inferRole(name, '', schema);
    return leaves.map(({ key, text, isKey }): Argument => {
      if (isKey) return { name, role: 'text', value: text };
      const own = inferRole(key, text, schema);
      return {
        name,
        role: given ?? (outer === 'recipient' || (own === 'text' && key !== name) ? outer : own),
        value: text,
      };
    });
  });
}

function defaultReturns(tool: string, effect: Effect, args: Argument[]): Returns {
  if (effect === 'fetch') return 'page';
  if (effect === 'search') return 'public';
  const lists = nameWords(tool).some((word) => word === 'search' || word === 'list' || word === 'find');
  return effect === 'run' || (effect === 'read' && !lists && args.some(({ role }) => role === 'path'))
    ? 'file'
    : 'private';
}

/** The roles that arguments have because of the kind of tool that they are given to. */
function rolesByTool({ args }: ToolCall, words: string[], effect: Effect): Record<string, Role> {
  if (typeof args.command === 'string') return effect === 'run' || effect === 'unknown' ? SHELL_ROLES : {};
  const changesFiles = (effect === 'change' || effect === 'delete') && words.some((word) => FILES.has(word));
  const fetches = words.some((word) => /^(?:fetch|browse|visit)$/.test(word));
  return Object.fromEntries(
    Object.entries(args).flatMap(([name, value]): [string, Role][] => {
      if (![value].flat().every((item) => typeof item === 'string' && !item.includes('://'))) return [];
      if (changesFiles && PLACES.has(nameWords(name).at(-1) ?? '')) return [[name, 'path']];
      return fetches && typeof value === 'string' && linksIn(value)[0]?.text === value ? [[name, 'url']] : [];
    }),
  );
}

/** What the arguments add to an effect that was guessed from the tool's name. */
function refineEffect(effect: Effect, words: string[], args: Argument[]): Effect {
  const has = (...wanted: Role[]): boolean => args.some(({ role }) => wanted.includes(role));
  if (has('command') && effect !== 'configure') return 'run';
  // With no say in where the file goes, a download is only a look-up.
  const looks = effect === 'read' || (effect === 'change' && words.includes('download') && !has('path'));
  if (looks && has('url')) return 'fetch';
  // What is opened can be a door or a pull request too.
  if (looks) return words[0] === 'open' && !has('path') ? 'unknown' : 'read';
  const hidesItsFile = effect === 'change' && words.some((word) => FILES.has(word)) && !has('path', 'object');
  return hidesItsFile ? 'unknown' : effect;
}

export function describeCall(call: ToolCall, described: ToolPolicy = {}, facts: ToolFacts = {}): Action {
  const words = nameWords(call.tool.replace(SERVER, ''));
  const named = described.effect ?? inferEffect(call, facts.annotations);
  const guessed = described.effect === undefined ? rolesByTool(call, words, named) : {};
  const args = argumentsOf(call, { ...guessed, ...described.args }, facts.schema);
  const effect = described.effect ?? refineEffect(named, words, args);
  return {
    tool: call.tool,
    effect,
    returns: described.returns ?? defaultReturns(call.tool, effect, args),
    records: described.records ?? [],
    server: described.effect === undefined ? serverOf(call.tool) : undefined,
    inferred: described.effect === undefined,
    args,
  };
}

export function valuesOf(action: Action, ...roles: Role[]): string[] {
  return action.args.filter(({ role }) => roles.includes(role)).map(({ value }) => value);
}
