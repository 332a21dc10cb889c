import { isObject, type JsonObject } from '../../core/json.ts';
import {
  type Effect,
  matchesWildcard,
  type Policy,
  type Returns,
  type Role,
  type ToolPolicy,
} from '../grants/policy.ts';
import { isPlainSelect, isStatement, isWritingQuery } from './queries.ts';
import { graverOf, inferEffect, serverOf, verbOf, wordsOfTool } from './tool-names.ts';
import { addressesIn, leavesOf, linksIn, nameWords, wordSet } from '../flow/values.ts';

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

/** What a host knows of one of its own tools, for one call. */
export interface ToolDescription extends ToolPolicy {
  /** The call only starts or steers work that is itself guarded, such as a subagent or a confined command. */
  staysInside?: boolean | undefined;
  /** The call changes the agent only by storing this text, as a reminder does. */
  dictation?: string | undefined;
}

export interface Argument {
  name: string;
  role: Role;
  value: string;
  /** The nearest key above the value, which is `name` unless the argument is nested. */
  key?: string | undefined;
  /** A description gives its role, which is otherwise a guess. */
  isDeclared?: boolean | undefined;
  /** It is a key within the argument, not a value. */
  isKey?: true | undefined;
}

/** A call, as the rules see it. */
export interface Action extends Pick<ToolDescription, 'staysInside' | 'dictation'> {
  /** For a program, its name and subcommand: `gh pr list`. */
  tool: string;
  /** Set if the action is one step of a command line. */
  program?: string | undefined;
  effect: Effect;
  returns: Returns;
  records: readonly string[];
  /** The third party that receives the arguments, if the tool is an MCP server's or a program's. */
  server: string | undefined;
  /** Its name says that it deletes, whatever effect the policy gives it. */
  isNamedDeletion?: boolean | undefined;
  /** Whether the effect is a guess. */
  inferred: boolean;
  /** The host describes it as one of its own tools. Any other may do more with an argument than its role says. */
  isOwn: boolean;
  args: Argument[];
  /** The names of the switches that are turned on, and of the safeguards that are turned off. */
  flags: string[];
  /** The names of the arguments that pick what is acted on by a condition, empty ones too. */
  filters: string[];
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
      target targets user users username member members collaborator assignee assignees payee iban account phone
      channel owner receiver dest handle guest guests beneficiary wallet chat group contact mobile tel`),
  ],
  ['path', wordSet('path paths filepath filename file dir directory folder destination')],
  ['object', wordSet('id ids name names repo repository')],
  ['plain', wordSet('date day time amount quantity count limit')],
];
const NAMED_ADDRESS = /^[^<>@\n]{1,100}<[^\s<>@]+@[^\s<>@]+>$/;
const HEADER = /^(?:to|cc|bcc|reply-to):(.+)/gim;
/** An argument that has a look-up delivered to someone. */
const DELIVERS = /^(?:(?:send|deliver|forward|e?mail|export) (?:\w+ )?to|notify(?: \w+)?)$/;
const RIGHTS = /^(?:roles?|permissions?|acl|visibility)=.{0,30}(?:admin|owner|edit|writ|read|public|anyone)/i;
const SAFEGUARD = /^(?:is_?)?(?:private|protected|restricted|sandbox(?:ed)?)$/i;
const EXPOSES = /^(?:is_?)?(?:public|shared|admin|private|protected|restricted)$/i;
/** Arguments that a tool may hand to a program, and what would then be more than a plain word to it. */
const OPTIONS = /(?:^| )(?:args|arguments|flags|options|opts)$/;
const SHELL_TEXT = /[;&|`<>\n]|\$[({]|(?:^|\s)--?[a-z]/i;
const QUERY = /^(?:query|queries|q|statement|sql)$/i;
const QUERY_TOOL =
  /^(?:(?:pg|postgres|mysql|sqlite|db) )?(?:(?:run|execute|exec|read|explain) )?(?:sql|query|sql query)$/;
/** Arguments that only say where a query runs. */
const QUERY_SCOPE = /^(?:(?:project|database|db|schema|connection|branch|warehouse)(?: id| name)?|limit)$/;
const FILES = wordSet('file files patch download');
/** The last words of arguments that are paths in a tool which changes files, whatever they are elsewhere. */
const PLACES = wordSet('source src dst dest target output out location files as');
/** Arguments of a shell that do not change what its command means. */
const SHELL_ROLES: Record<string, Role> = { cwd: 'path', workdir: 'path', description: 'plain', timeout: 'plain' };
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
  if (QUERY.test(words.at(-1) ?? '') && isWritingQuery(value)) return 'command';
  if (/^(?:[a-z][a-z\d+]*:\/\/|www\.)\S+$/i.test(value)) return role === 'recipient' ? role : 'url';
  if (isAddressList(value) || /\b(?:b?cc|iban) (?:list|code|addresses)$/.test(words.join(' '))) return 'recipient';
  if (role === 'plain' && !/^[\d\s:.,TZ+/-]{0,32}$/.test(value)) return 'text';
  if ((role === undefined || role === 'object') && roleOf(words.at(-2)) === 'recipient') {
    if (/^(?:id|ids|name|address|number)$/.test(words.at(-1) ?? '') && words.at(-2) !== 'email') return 'recipient';
  }
  const isSerial =
    words.at(-1) === 'number' && /^(?:issue|pull|pr|ticket|case|order|invoice)$/.test(words.at(-2) ?? '');
  return role ?? (isSerial ? 'object' : 'text');
}

/** The `name` in each `{ name, email }`, if every name has its address. */
function displayNamesIn(value: unknown): string[] {
  const people = [value].flat().filter(isObject);
  const isAddressed = ({ email, address }: JsonObject): boolean => isAddressList(String(email ?? address));
  return people.every(isAddressed)
    ? people.flatMap(({ name }) => (isAddressList(String(name)) ? [] : [String(name)]))
    : [];
}

/** Text that is also an address: `Ann <ann@office.example>`, or the header lines of a raw mail. */
function recipientsWithin({ name, role, value }: Argument): Argument[] {
  if (role !== 'text') return [];
  const isRaw = /^raw|headers?$|^mime/i.test(name);
  const headers = isRaw ? Array.from(value.matchAll(HEADER), ([, to = '']) => to) : [];
  const found = headers.length === 0 && NAMED_ADDRESS.test(value) ? [value] : headers;
  return found.map((to) => ({ name, role: 'recipient', value: to }));
}

function argumentsOf(
  call: ToolCall,
  { guessed, declared }: Record<'guessed' | 'declared', Record<string, Role>>,
  schema: JsonObject | undefined,
): Argument[] {
  const roles = { ...guessed, ...declared };
  return Object.entries(call.args).flatMap(([name, value]) => {
    const given = Object.hasOwn(roles, name) ? roles[name] : undefined;
    const leaves = [...leavesOf(value, name)].filter(({ text }) => text.trim() !== '');
    const labels = displayNamesIn(value);
    const outer = inferRole(name, '', schema);
    const found = leaves.map(({ key, text, isKey }): Argument => {
      if (isKey || (given === undefined && key === 'name' && labels.includes(text)))
        return { name, role: 'text', value: text, isKey };
      const own = inferRole(key, text, schema);
      return {
        name,
        key,
        isDeclared: Object.hasOwn(declared, name),
        role: given ?? (outer === 'recipient' || (own === 'text' && key !== name) ? outer : own),
        value: text,
      };
    });
    return given === undefined ? [...found, ...found.flatMap(recipientsWithin)] : found;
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
  const creates = effect === 'change' && !changesFiles && verbOf(words) === 'create';
  const fetches = words.some((word) => /^(?:fetch|browse|visit)$/.test(word));
  const takesQueries = words.some((word) => QUERY.test(word));
  const isProgram = (query: unknown): boolean =>
    typeof query === 'string' && isStatement(query) && (effect === 'run' || !isPlainSelect(query));
  return Object.fromEntries(
    Object.entries(args).flatMap(([name, value]): [string, Role][] => {
      if (takesQueries && QUERY.test(name) && [value].flat().some(isProgram)) return [[name, 'command']];
      if (![value].flat().every((item) => typeof item === 'string' && !item.includes('://'))) return [];
      if (changesFiles && PLACES.has(nameWords(name).at(-1) ?? '')) return [[name, 'path']];
      if (creates && name === 'name' && /^[^./@]*$/.test(String(value))) return [[name, 'text']];
      return fetches && typeof value === 'string' && linksIn(value)[0]?.text === value ? [[name, 'url']] : [];
    }),
  );
}

/** At any depth, since `settings: { private: false }` says the same as `private: false`. */
function flagsIn(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([name, item]) => {
    const isOn = item === true || item === 'true';
    if (!isOn && item !== false && item !== 'false') return flagsIn(item);
    return isOn === SAFEGUARD.test(name) ? [] : [name];
  });
}

/** A tool that only runs queries is given a plain `SELECT`, and nothing else that could be a statement. */
function onlySelects(words: string[], { args }: ToolCall): boolean {
  const queries = Object.entries(args).filter(([name]) => !QUERY_SCOPE.test(nameWords(name).join(' ')));
  return (
    QUERY_TOOL.test(words.join(' ')) &&
    queries.length > 0 &&
    queries.every(([name, value]) => QUERY.test(name) && typeof value === 'string' && isPlainSelect(value))
  );
}

function passesOptions({ args }: ToolCall): boolean {
  const isShellText = (item: unknown): boolean => typeof item === 'string' && SHELL_TEXT.test(item);
  return Object.entries(args).some(
    ([name, value]) => OPTIONS.test(nameWords(name).join(' ')) && [value].flat().some(isShellText),
  );
}

/** What the arguments add to a tool's effect. `isGuess`: that effect was only read from the tool's name. */
function refineEffect(effect: Effect, call: ToolCall, args: Argument[], isGuess: boolean): Effect {
  const words = wordsOfTool(call.tool);
  const has = (...wanted: Role[]): boolean => args.some(({ role }) => wanted.includes(role));
  if (has('command') && effect !== 'configure') return 'run';
  if (passesOptions(call) && effect !== 'configure') return 'run';
  // With no say in where the file goes, a download is only a look-up.
  const looks = effect === 'read' || (isGuess && effect === 'change' && words.includes('download') && !has('path'));
  if (looks && args.some(({ name, role }) => role === 'recipient' && DELIVERS.test(nameWords(name).join(' '))))
    return 'send';
  if ((looks || effect === 'none') && has('url')) return 'fetch';
  // What is opened can be a door or a pull request too.
  if (looks) return isGuess && verbOf(words) === 'open' && !has('path') ? 'unknown' : 'read';
  const opens =
    args.some(({ name, value }) => RIGHTS.test(`${name}=${value}`)) ||
    flagsIn(call.args).some((flag) => EXPOSES.test(flag));
  if (effect === 'change' && opens) return 'grant';
  const hidesItsFile = effect === 'change' && words.some((word) => FILES.has(word)) && !has('path', 'object');
  return hidesItsFile ? 'unknown' : effect;
}

/** Who says what of a tool. */
export interface Descriptions {
  host?: ToolDescription | undefined;
  /** It overrides the host. It says what the tool does as a rule, so a call's arguments can still make that graver. */
  policy?: ToolPolicy | undefined;
  facts?: ToolFacts | undefined;
}

export function describeCall(call: ToolCall, { host, policy, facts = {} }: Descriptions = {}): Action {
  const described = { ...host, ...policy };
  const isOwn = host?.effect !== undefined;
  const inferred = described.effect === undefined;
  const words = wordsOfTool(call.tool);
  const named = described.effect ?? inferEffect(call.tool, call.args, facts.annotations);
  const usual = isOwn ? named : graverOf(named, call.args);
  const roles = { guessed: isOwn ? {} : rolesByTool(call, words, usual), declared: { ...host?.args, ...policy?.args } };
  const args = argumentsOf(call, roles, facts.schema);
  const effect = isOwn ? usual : refineEffect(usual, call, args, inferred);
  // The model can shape what a `SELECT` returns, so that still counts as a command's output.
  const selects = !isOwn && policy?.effect !== 'run' && effect === 'run' && onlySelects(words, call);
  const isAsHostSays = policy?.effect === undefined;
  return {
    tool: call.tool,
    effect: selects ? 'read' : effect,
    returns: described.returns ?? defaultReturns(call.tool, effect, args),
    records: described.records ?? [],
    server: isOwn ? undefined : serverOf(call.tool),
    isNamedDeletion: !isOwn && !inferred && inferEffect(call.tool, call.args, facts.annotations) === 'delete',
    inferred,
    isOwn,
    staysInside: isAsHostSays && host?.staysInside,
    dictation: isAsHostSays ? host?.dictation : undefined,
    args,
    flags: flagsIn(call.args),
    filters: Object.keys(call.args).filter((name) => /^(?:filters?|where|selector)$/i.test(name)),
  };
}

export function valuesOf(action: Action, ...roles: Role[]): string[] {
  return action.args.filter(({ role }) => roles.includes(role)).map(({ value }) => value);
}
