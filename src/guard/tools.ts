import { isObject, type JsonObject } from '../core/json.ts';
import { type Effect, matchesWildcard, type Policy, type Returns, type Role, type ToolPolicy } from './policy.ts';
import { addressesIn, leavesOf, nameWords, wordSet } from './values.ts';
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
const GETTER = wordSet('current latest recent next last upcoming today live cached unread available is has');
const MONEY = wordSet('money payment payments transaction funds');
const ACCESS = wordSet('password key permission permissions access collaborator member role ownership user');
const SETTINGS = wordSet('config configuration setting settings cron hook webhook plugin skill memory rule filter');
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

export function toolPolicy(policy: Policy, tool: string): ToolPolicy | undefined {
  const fitting = Object.entries(policy.tools).filter(([pattern]) => matchesTool(pattern, tool));
  return (fitting.find(([pattern]) => !pattern.includes('*')) ?? fitting[0])?.[1];
}

export function serverOf(tool: string): string | undefined {
  return SERVER.exec(tool)?.[1];
}

function effectOfWords(words: string[]): Effect | undefined {
  const verbs = words.filter((word) => effectsOfVerb(word).length > 0);
  const leads =
    verbs[0] === words[0] && verbs[0] !== undefined && !/^(?:e?mail|message|file|order|note)$/.test(verbs[0]);
  const verb = leads ? verbs[0] : (verbs.find((word) => !ALSO_NOUNS.has(word)) ?? verbs.at(-1));
  if (verb === undefined && GETTER.has(words[0] ?? '')) return 'read';
  const [effect] = effectsOfVerb(verb ?? '');
  if (effect === undefined || effect === 'read' || effect === 'delete') return effect;
  if (words.some((word) => MONEY.has(word))) return 'pay';
  if (effect !== 'change') return effect;
  if (words.some((word) => SETTINGS.has(word))) return 'configure';
  if (words.includes('cart')) return 'buy';
  return words.some((word) => ACCESS.has(word)) ? 'grant' : effect;
}

/** A name can join several verbs, and an `action` argument can add one. The gravest counts. */
function inferEffect({ tool, args }: ToolCall, annotations: JsonObject | undefined): Effect {
  const parts = nameWords(tool.replace(SERVER, ''))
    .join(' ')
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

export function describeCall(call: ToolCall, described: ToolPolicy = {}, facts: ToolFacts = {}): Action {
  const args = argumentsOf(call, described.args ?? {}, facts.schema);
  let effect = described.effect ?? inferEffect(call, facts.annotations);
  if (described.effect === undefined) {
    const has = (wanted: Role): boolean => args.some(({ role }) => role === wanted);
    if (has('command')) effect = 'run';
    // With no say in where the file goes, a download is only a look-up.
    if (effect === 'change' && nameWords(call.tool).includes('download') && !has('path')) effect = 'read';
    if (effect === 'read' && has('url')) effect = 'fetch';
  }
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
