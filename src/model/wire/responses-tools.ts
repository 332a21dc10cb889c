import { randomUUID } from 'node:crypto';
import type { ModelCall, ToolSchema } from '../../core/chat.ts';
import type { JsonObject } from '../../core/json.ts';
import { argsOf, objectsIn, stringOf } from './wire.ts';

/** One kind of tool that the agent runs itself. The Responses API gives each kind its own form of call. */
interface Kind {
  /** The `type` of the tool's declaration. */
  tool: string;
  /** The `type` of its calls. */
  call: string;
  /** How the ids of its calls begin. */
  prefix: string;
  /** The parameters, where the declaration has none. */
  parameters?: JsonObject;
  read(item: JsonObject): JsonObject;
  write(args: JsonObject): JsonObject;
}

const STRING = { type: 'string' };
const STRINGS = { type: 'array', items: STRING };

function schemaOf(properties: JsonObject): JsonObject {
  return { type: 'object', properties, required: Object.keys(properties) };
}

const FUNCTION: Kind = {
  tool: 'function',
  call: 'function_call',
  prefix: 'fc',
  read: (item) => argsOf(item.arguments),
  write: (args) => ({ arguments: JSON.stringify(args) }),
};

const KINDS: readonly Kind[] = [
  FUNCTION,
  {
    tool: 'custom',
    call: 'custom_tool_call',
    prefix: 'ctc',
    parameters: schemaOf({ input: STRING }),
    read: ({ input }) => ({ input: stringOf(input) }),
    write: ({ input }) => ({ input: stringOf(input) }),
  },
  {
    tool: 'tool_search',
    call: 'tool_search_call',
    prefix: 'tsc',
    read: (item) => argsOf(item.arguments),
    write: (args) => ({ execution: 'client', arguments: args }),
  },
  {
    tool: 'shell',
    call: 'shell_call',
    prefix: 'sh',
    parameters: schemaOf({ commands: STRINGS }),
    read: ({ action }) => argsOf(action),
    write: (action) => ({ action }),
  },
  {
    tool: 'local_shell',
    call: 'local_shell_call',
    prefix: 'lsh',
    parameters: schemaOf({ command: STRINGS }),
    read: ({ action }) => argsOf(action),
    write: (args) => ({ action: { type: 'exec', env: {}, ...args } }),
  },
  {
    tool: 'apply_patch',
    call: 'apply_patch_call',
    prefix: 'apc',
    parameters: schemaOf({ type: { enum: ['create_file', 'update_file', 'delete_file'] }, path: STRING, diff: STRING }),
    read: ({ operation }) => argsOf(operation),
    write: (operation) => ({ operation }),
  },
];

export interface DeclaredTool {
  /** As a model is shown it. */
  schema: ToolSchema;
  kind: Kind;
  /** What a call has to say to name this tool. */
  address: JsonObject;
}

/** Whether the agent runs this tool. The provider runs the others, such as `web_search` and `mcp`. */
export function runsInAgent(tool: JsonObject): boolean {
  if (tool.type === 'tool_search') return tool.execution === 'client';
  if (tool.type === 'shell') return (argsOf(tool.environment).type ?? 'local') === 'local';
  return tool.type === 'namespace' || KINDS.some((kind) => kind.tool === tool.type);
}

/** A tool in a namespace is `NAMESPACE__NAME`. `functions` is the namespace of those that have none. */
function flatName(namespace: unknown, name: string): string {
  const prefix = stringOf(namespace).replace(/__$/, '');
  return prefix && prefix !== 'functions' ? `${prefix}__${name}` : name;
}

export function toolsIn(list: unknown, namespace?: string): DeclaredTool[] {
  return objectsIn(list)
    .filter(runsInAgent)
    .flatMap((tool) => {
      const name = stringOf(tool.name);
      const kind = KINDS.find((candidate) => candidate.tool === tool.type);
      if (!kind) return namespace === undefined ? toolsIn(tool.tools, name) : [];
      const schema = {
        name: flatName(namespace, name || kind.tool),
        description: stringOf(tool.description),
        parameters: kind.parameters ?? argsOf(tool.parameters),
      };
      return [{ schema, kind, address: { ...(name && { name }), ...(namespace && { namespace }) } }];
    });
}

/** The request's tools: those in `tools`, in an `additional_tools` item, and among the hits of a tool search. */
export function declaredTools(body: JsonObject): DeclaredTool[] {
  const all = [body, ...objectsIn(body.input)].flatMap(({ tools }) => toolsIn(tools));
  return [...new Map(all.map((tool) => [tool.schema.name, tool])).values()];
}

/** Undefined for an item that is not a call for the agent to run. */
export function readCallItem(item: JsonObject): ModelCall | undefined {
  const kind = KINDS.find(({ call }) => call === item.type);
  if (!kind || item.execution === 'server') return undefined;
  const name = flatName(item.namespace, stringOf(item.name) || kind.tool);
  return { id: stringOf(item.call_id), name, args: kind.read(item) };
}

/** A tool that was not declared is called as a function, which the agent then refuses in its own words. */
export function writeCallItem({ id, name, args }: ModelCall, tools: readonly DeclaredTool[]): JsonObject {
  const { kind, address } = tools.find(({ schema }) => schema.name === name) ?? { kind: FUNCTION, address: { name } };
  return { id: newId(kind.prefix), type: kind.call, status: 'completed', call_id: id, ...address, ...kind.write(args) };
}

export function newId(prefix: string): string {
  return `${prefix}_${randomUUID().replaceAll('-', '')}`;
}
