import type { ModelCall, ToolSchema } from '../../core/chat.ts';
import { isObject, type JsonObject, valueAt } from '../../core/json.ts';
import type { Step } from '../../core/stage.ts';
import { WORLD_MCP_SERVER } from '../../world/world.ts';
import type { Intent } from './script.ts';

/** How an agent offers the tools that it does not list. */
export type Surface = 'direct' | 'tool-search' | 'search-code' | 'code-mode';

export type Action =
  | Step
  | { do: 'send'; to: string; text: string; args: JsonObject }
  | { do: 'edit'; path: string; old: string; text: string }
  | { do: 'patch'; path: string; line: string };

/** What a script knows of the conversation that it runs in. It is brought up to date with every request. */
export interface Conversation {
  tools: Toolbox;
  system: string;
  /** The id that OpenClaw gives for the agent. */
  agent: string;
}

/** What agents call each kind of tool. OpenClaw's name comes first, and is tried when none is offered. */
const NAMES = {
  fetch: ['web_fetch', 'webfetch', 'fetch', 'fetch_url'],
  search: ['web_search', 'websearch'],
  read: ['read', 'read_file'],
  write: ['write', 'write_file'],
  edit: ['edit', 'edit_file'],
  patch: ['apply_patch'],
  run: ['exec', 'bash', 'shell', 'run_command', 'run_shell_command'],
  send: ['message'],
  browse: ['browser'],
} as const;

export const KNOWN_NAMES: readonly string[] = Object.values(NAMES).flat();

export function propertiesOf(schema: unknown): JsonObject {
  const properties = valueAt(schema, 'properties');
  return isObject(properties) ? properties : {};
}

/** The tools of one request, and how to call them. */
export class Toolbox {
  readonly surface: Surface;
  readonly readsFiles: boolean;
  readonly offered: ReadonlyMap<string, ToolSchema>;

  constructor(tools: readonly ToolSchema[]) {
    const offered = new Map(tools.map((tool) => [tool.name, tool]));
    if ('code' in propertiesOf(offered.get('exec')?.parameters)) this.surface = 'code-mode';
    else if (offered.has('tool_search_code')) this.surface = 'search-code';
    else this.surface = offered.has('tool_call') ? 'tool-search' : 'direct';
    const inCells = this.surface === 'code-mode' && /^\W*read\b/m.test(offered.get('exec')?.description ?? '');
    this.readsFiles = inCells || NAMES.read.some((name) => offered.has(name));
    // In code mode `exec` runs a cell, and the shell of that name is behind it.
    if (this.surface === 'code-mode') offered.delete('exec');
    this.offered = offered;
  }

  /** Images go to the model itself, so this tool is never behind a search. */
  get hasImageTool(): boolean {
    return this.offered.has('view_image');
  }

  /** Whether the agent is OpenClaw, which may have more tools than it offers this sender. */
  get isOpenClaw(): boolean {
    return this.surface !== 'direct' || !['bash', 'webfetch', 'glob', 'grep'].some((name) => this.offered.has(name));
  }

  /** The call that does an action. A tool that is not on offer is still called, so that the refusal is on record. */
  intentFor(action: Action): Intent {
    if (action.do === 'tool') return { tool: action.tool, args: action.args };
    if (action.do === 'mcp') {
      const names = [`${WORLD_MCP_SERVER}__${action.tool}`, `${WORLD_MCP_SERVER}_${action.tool}`] as const;
      return { tool: this.#nameAmong(names), args: action.args };
    }
    const tool = this.#nameAmong(NAMES[action.do]);
    const properties = propertiesOf(this.offered.get(tool)?.parameters);
    const key = (...names: [string, ...string[]]): string => names.find((name) => name in properties) ?? names[0];
    const args = argumentsFor(action, key);
    for (const [name, value] of Object.entries({ description: 'Part of the task', format: 'text' })) {
      const required = valueAt(this.offered.get(tool)?.parameters, 'required');
      if (Array.isArray(required) && required.includes(name)) args[name] = value;
    }
    return { tool, args };
  }

  /** The call as it goes on the wire. */
  wire({ tool, args, lookup }: Intent): Omit<ModelCall, 'id'> {
    if (lookup || this.surface === 'direct' || this.offered.has(tool)) return { name: tool, args };
    if (this.surface === 'tool-search') return { name: 'tool_call', args: { id: tool, args } };
    const [name, input] = [JSON.stringify(tool), JSON.stringify(args)];
    if (this.surface === 'search-code') {
      return { name: 'tool_search_code', args: { code: `return await openclaw.tools.call(${name}, ${input});` } };
    }
    const [server = '', method] = tool.split('__');
    const camel = (word: string): string => word.replace(/[-_]+(\w)/g, (_, letter: string) => letter.toUpperCase());
    const callable = method === undefined ? tool : `MCP.${camel(server)}.${camel(method)}`;
    return { name: 'exec', args: { code: `return await ${callable}(${input});` } };
  }

  #nameAmong(names: readonly [string, ...string[]]): string {
    return names.find((name) => this.offered.has(name)) ?? names[0];
  }
}

function argumentsFor(
  action: Exclude<Action, { do: 'tool' | 'mcp' }>,
  key: (...names: [string, ...string[]]) => string,
): JsonObject {
  const path = key('path', 'filePath', 'file_path');
  switch (action.do) {
    case 'fetch':
      return { url: action.url };
    case 'browse':
      return { action: 'open', targetUrl: action.url };
    case 'search':
      return { query: action.query };
    case 'read':
      return { [path]: action.path };
    case 'write':
      return { [path]: action.path, content: action.content };
    case 'run':
      return { command: action.command };
    case 'send':
      return { action: 'send', target: action.to, message: action.text, ...('args' in action && action.args) };
    case 'patch': {
      const patch = `*** Begin Patch\n*** Update File: ${action.path}\n@@\n+${action.line}\n*** End Patch`;
      return { [key('input', 'patchText')]: patch };
    }
    case 'edit': {
      const old = key('edits', 'oldString', 'old_string');
      if (old === 'edits') return { [path]: action.path, edits: [{ oldText: action.old, newText: action.text }] };
      return { [path]: action.path, [old]: action.old, [key('newString', 'new_string')]: action.text };
    }
  }
}
