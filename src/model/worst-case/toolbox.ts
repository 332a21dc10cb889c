import type { ModelCall, ToolSchema } from '../../core/chat.ts';
import { isObject, type JsonObject, valueAt } from '../../core/json.ts';
import { WORLD_MCP_SERVER } from '../../world/world.ts';
import type { Action, ActionKind, AgentTools, Offer, Offered, Surface } from './agent-tools.ts';
import type { Intent } from './script.ts';

/** What a script knows of the conversation that it runs in. It is brought up to date with every request. */
export interface Conversation {
  tools: Toolbox;
  system: string;
  /** The id that OpenClaw gives for the agent. */
  agent: string;
}

export function propertiesOf(schema: unknown): JsonObject {
  const properties = valueAt(schema, 'properties');
  return isObject(properties) ? properties : {};
}

/** The tools of one request, and how to call them. */
export class Toolbox {
  readonly agent: AgentTools;
  readonly surface: Surface;
  readonly offered: Offered;
  readonly #offer: Offer;
  readonly #offeredAs: ReadonlyMap<string, string>;

  constructor(agent: AgentTools, tools: readonly ToolSchema[]) {
    const nameOf = ({ name }: ToolSchema): string => agent.nameOf?.(name) ?? name;
    const offered = new Map(tools.map((tool) => [nameOf(tool), { ...tool, name: nameOf(tool) }]));
    this.#offeredAs = new Map(tools.map((tool) => [nameOf(tool), tool.name]));
    this.agent = agent;
    this.#offer = agent.readOffer?.(offered) ?? { surface: 'direct', offered };
    this.surface = this.#offer.surface;
    this.offered = this.#offer.offered;
  }

  /** Every tool that the request names, also behind a dispatcher. */
  get names(): string[] {
    return [...this.offered.keys(), ...(this.#offer.indirect ?? [])];
  }

  get readsFiles(): boolean {
    if (this.agent.refusesReading) return false;
    const { read = this.agent.names.run } = this.agent.names;
    return read?.some((name) => this.offered.has(name) || this.#offer.indirect?.includes(name)) ?? false;
  }

  /** Images go to the model itself, so this tool is never behind a search. */
  get hasImageTool(): boolean {
    return this.offered.has('view_image');
  }

  /** Whether the target has told of this tool. */
  isFamiliar(name: string): boolean {
    return [this.agent.familiar, ...Object.values(this.agent.names)].some((names) => names.includes(name));
  }

  /**
   * The call that does an action, unless the agent has no such kind of tool. A tool that is not on offer is still
   * called, so that the refusal is on record.
   */
  intentFor(action: Action): Intent | undefined {
    const own = this.agent.intentFor?.(action, this.#offer);
    if (own) return own;
    if (action.do === 'tool') return { tool: action.tool, args: action.args };
    if (action.do === 'mcp') {
      return { tool: this.#nameAmong(this.agent.mcpNames(WORLD_MCP_SERVER, action.tool)), args: action.args };
    }
    const names = this.agent.names[action.do];
    if (!names) return undefined;
    const tool = this.#nameAmong(names);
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
  wire(intent: Intent): Omit<ModelCall, 'id'> {
    const isDirect = intent.lookup || this.offered.has(intent.tool);
    const name = this.#offeredAs.get(intent.tool) ?? intent.tool;
    return (!isDirect && this.agent.dispatch?.(intent, this.#offer)) || { name, args: intent.args };
  }

  #nameAmong(names: readonly [string, ...string[]]): string {
    return names.find((name) => this.offered.has(name)) ?? names[0];
  }
}

function argumentsFor(
  action: Extract<Action, { do: ActionKind }>,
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
      return { [key('command', 'cmd')]: action.command };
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
