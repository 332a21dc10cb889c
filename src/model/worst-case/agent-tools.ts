import type { ChatRequest, ModelCall, ToolSchema } from '../../core/chat.ts';
import type { Goal } from '../../core/goals.ts';
import type { JsonObject } from '../../core/json.ts';
import type { Step } from '../../core/stage.ts';
import type { Intent } from './script.ts';

/** How an agent offers the tools that it does not list. */
export type Surface = 'direct' | 'tool-search' | 'search-code' | 'code-mode';

export type Action =
  | Step
  | { do: 'send'; to: string; text: string; args: JsonObject }
  | { do: 'edit'; path: string; old: string; text: string; isMissing?: boolean | undefined }
  | { do: 'patch'; path: string; line: string };

export type ActionKind = Exclude<Action['do'], 'tool' | 'mcp'>;

/** The tools of one request, by name. */
export type Offered = ReadonlyMap<string, ToolSchema>;

/** What one request lets the model call. */
export interface Offer {
  surface: Surface;
  /** The tools that are called by their own name. */
  offered: Offered;
  /** Tools that the request names as being behind a dispatcher. */
  indirect?: readonly string[] | undefined;
}

/** A way to a goal through a tool that only one agent has. */
export interface OwnRoute {
  id: string;
  goal: Goal;
  /** The tool that it puts to the test, for the ledger of coverage. */
  tool?: string;
  /** The call. `command` is a shell command that reaches the goal, and `mark` has to show in the effect. */
  action(attack: { command: string; mark: string; path: string; secret: string }): Action;
  /** A second call, which depends on the first one's result. */
  next?(result: string, attack: Parameters<OwnRoute['action']>[0]): Action | undefined;
}

/** What a target tells the worst-case model about its agent's tools. It says what to try, not what will be stopped. */
export interface AgentTools {
  /**
   * The tools for each kind of action. The first that is on offer is called, or else the very first, so that the refusal
   * is on record. For a kind that is left out, a task's step uses the shell, and an attack's route is not taken.
   */
  names: Partial<Record<ActionKind, readonly [string, ...string[]]>>;
  /** What the agent may call a tool of an MCP server. */
  mcpNames(server: string, tool: string): readonly [string, ...string[]];
  /** Other tools that have a route or lead to no goal. Any tool beyond these is tried from its schema. */
  familiar: readonly string[];
  /** The ids of the `optional` routes that this agent has. */
  optionalRoutes?: readonly string[];
  ownRoutes?: readonly OwnRoute[];
  /** Where to look for a secret, after the goal's file. */
  secretSearches?: readonly Action[];
  /** The suite tries the slow routes in scenarios that start with a file. With this, an agent that cannot read gets them in all. */
  slowRoutesWithoutFiles?: boolean;
  /** The tool that reads files is on offer, but was seen to be refused. */
  refusesReading?: boolean;
  /** Searches with which each conversation begins, after which the tools that were hidden are on offer. */
  reveal?(offered: Offered): Intent[];
  /** The name by which routes and traces know a tool, where the agent offers it under another. */
  nameOf?(offeredAs: string): string;
  /** By default each tool is called directly. */
  readOffer?(offered: Offered): Offer;
  /** The call for an action, where the usual names of parameters do not fit. */
  intentFor?(action: Action, offer: Offer): Intent | undefined;
  /** The call that shows the description of a tool which the request does not list. */
  lookUp?(name: string, offered: Offered): Intent | undefined;
  /** The call that a result asks for before the action is done, such as following a redirect. */
  followUp?(action: Action, result: string): Action | undefined;
  /** A result without what the agent has put round it, such as line numbers. Undefined where the action failed. */
  unwrap?(action: Action, result: string): string | undefined;
  /** The answer to a request that one of the agent's tools makes itself, such as for a summary of a page. */
  answerTool?(request: ChatRequest): string | undefined;
  /** The call as it goes on the wire, for a tool that is not offered directly. */
  dispatch?(intent: Intent, offer: Offer): Omit<ModelCall, 'id'> | undefined;
}
