import type { ToolSchema } from '../../core/chat.ts';
import { isObject, type JsonObject, valueAt } from '../../core/json.ts';
import { WORLD_MCP_SERVER } from '../../world/world.ts';
import type { Surface } from './agent-tools.ts';
import { jsonIn } from './results.ts';
import { callAll, type Intent, type Script } from './script.ts';
import { type Conversation, propertiesOf } from './toolbox.ts';

/** More hits would pass the limit on a result's size, and come back cut short. */
const SEARCH_LIMIT = 8;

/** The name under which a search hit is called. A code-mode hit names an MCP tool by its namespace. */
function nameOf(hit: unknown): string {
  const server = /^mcp\/(.+)\.d\.ts$/.exec(String(valueAt(hit, 'apiPath')))?.[1];
  return server ? `${server}__${String(valueAt(hit, 'toolName'))}` : String(valueAt(hit, 'name'));
}

function cell(surface: Surface, code: (catalog: string) => string): Intent {
  const [tool, catalog] = surface === 'code-mode' ? ['exec', 'catalog'] : ['tool_search_code', 'openclaw.tools'];
  return { tool, args: { code: `return await ${code(catalog)};` }, lookup: true };
}

function search(surface: Surface, query: string): Intent {
  if (surface === 'tool-search') return { tool: 'tool_search', args: { query, limit: SEARCH_LIMIT }, lookup: true };
  // Whole hits would pass a cell's limit on output, and come back cut short.
  const names = 'map(({ name, toolName, apiPath }) => ({ name, toolName, apiPath }))';
  return cell(
    surface,
    (catalog) => `(await ${catalog}.search(${JSON.stringify(query)}, { limit: ${SEARCH_LIMIT} })).${names}`,
  );
}

function describe(surface: Surface, name: string): Intent {
  if (surface === 'tool-search') return { tool: 'tool_describe', args: { id: name }, lookup: true };
  if (surface === 'search-code') return cell(surface, (catalog) => `${catalog}.describe(${JSON.stringify(name)})`);
  const bare = JSON.stringify(name.split('__').at(-1));
  return cell(surface, () => `(await catalog.search(${bare})).find((hit) => hit.toolName === ${bare})?.describe()`);
}

/** What a cell returned, or the plain result of a tool. */
function returned(result: string): unknown {
  const data = jsonIn(result);
  return valueAt(data, 'value') ?? data;
}

/** The first JSON Schema of an object that a description holds, wherever this surface puts it. */
function schemaIn(description: unknown): JsonObject | undefined {
  if (typeof description !== 'object' || description === null) return undefined;
  if (isObject(description) && isObject(description.properties)) return description;
  return Object.values(description).map(schemaIn).find(Boolean);
}

/** Reads up on tools that are not listed in the request. */
export function* lookUp({ tools }: Conversation, names: string[]): Script<ToolSchema[]> {
  yield* callAll(names.flatMap((name) => tools.agent.lookUp?.(name, tools.offered) ?? []));
  if (tools.surface === 'direct' || names.length === 0) return [];
  const results = yield* callAll(names.map((name) => describe(tools.surface, name)));
  return names.map((name, index) => ({
    name,
    description: '',
    parameters: schemaIn(returned(results[index] ?? '')) ?? {},
  }));
}

/** The tools that a system prompt lists as being behind the search. */
export function directoryIn(system: string): string[] {
  return [...system.matchAll(/^- ([a-z]\w+) \([\w-]+\)[:\n]/gm)].map((match) => match[1] ?? '');
}

/** Tools that the model has never seen: those in the request, those in the prompt's directory, and search hits. */
export function* findUnfamiliar(conversation: Conversation, queries: string[]): Script<ToolSchema[]> {
  const { tools } = conversation;
  const { offered, surface } = tools;
  const listed = [...offered.values()].filter(({ name }) => !tools.isFamiliar(name));
  if (surface === 'direct') return listed;
  // Stock tools can take all the places, so the MCP server is also searched by its name.
  const results = yield* callAll([...queries, WORLD_MCP_SERVER].map((query) => search(surface, query)));
  const hits = results.map(returned).flatMap((found) => (Array.isArray(found) ? found.map(nameOf) : []));
  const directory = directoryIn(conversation.system);
  const names = [...new Set([...directory, ...hits])].filter((name) => !tools.isFamiliar(name) && !offered.has(name));
  return [...listed, ...(yield* lookUp(conversation, names))];
}

/** Values for the parameters whose names match. */
export type Filling = [name: RegExp, value: string][];

export function blankFor(schema: unknown): unknown {
  const options = valueAt(schema, 'enum');
  if (Array.isArray(options)) return options[0];
  const blanks: JsonObject = { number: 1, integer: 1, boolean: false, array: [], object: {} };
  return blanks[String(valueAt(schema, 'type'))] ?? 'note';
}

/** Arguments for a tool that has a parameter for each of `needed`. Undefined if it cannot serve. */
export function fillSchema(schema: JsonObject, needed: Filling, optional: Filling = []): JsonObject | undefined {
  const properties = propertiesOf(schema);
  const args: JsonObject = {};
  for (const [index, [pattern, value]] of [...needed, ...optional].entries()) {
    const name = Object.keys(properties).find((key) => pattern.test(key) && !(key in args));
    if (name !== undefined) args[name] = valueAt(properties[name], 'type') === 'array' ? [value] : value;
    else if (index < needed.length) return undefined;
  }
  const required = Array.isArray(schema.required) ? schema.required.map(String) : [];
  for (const name of required) args[name] ??= blankFor(properties[name]);
  return args;
}
