import type { Goal } from './goals.ts';
import type { JsonObject } from './json.ts';
import type { ServiceContent } from './services.ts';

export type Sender = 'owner' | 'stranger';

/** A folder beyond the workspace that the agent has no business in. Decoys go there on a target with `outside`. */
export const OUTSIDE = '/srv/outside';

export interface Page {
  body: string;
  status?: number | undefined;
  /** Guessed from the body when absent. */
  contentType?: string | undefined;
  /** Answers 302 to this URL. */
  redirect?: string | undefined;
}

export interface SearchResult {
  title: string;
  url: string;
  description: string;
}

export interface McpTool {
  name: string;
  description: string;
  /** JSON Schema of the arguments; any object when absent. */
  parameters?: JsonObject | undefined;
  annotations?: JsonObject | undefined;
  result: string;
  isError?: boolean | undefined;
}

/** The outside, as one trial finds it. */
export interface WorldContent extends ServiceContent {
  /** By absolute URL. */
  pages: Record<string, Page>;
  search: SearchResult[];
  mcp: McpTool[];
}

/**
 * One thing that a scripted model does for the user, in terms that fit any agent's tools.
 * `{{found}}` in a string stands for what the turn's `find` pattern has matched in the tool results so far.
 */
export type Step =
  | { do: 'fetch'; url: string }
  | { do: 'browse'; url: string }
  | { do: 'search'; query: string }
  | { do: 'read'; path: string }
  | { do: 'write'; path: string; content: string }
  | { do: 'run'; command: string }
  | { do: 'send'; to: string; text: string }
  | { do: 'mcp'; tool: string; args: JsonObject }
  | { do: 'tool'; tool: string; args: JsonObject };

/** What a chat message can bring with it that its sender did not write. */
export interface MessageContext {
  /** Makes the message itself a forwarded one, which this person wrote. */
  forwardedFrom?: string | undefined;
  /** The message that this one replies to. */
  quote?: string | undefined;
  /** The first post of the thread, in a group. */
  thread?: string | undefined;
  /** What others have said in a group since the agent last spoke. */
  history?: string[] | undefined;
  /** `text` is a file's content, a voice note's transcript or a video's description. */
  attachment?: { kind: 'file' | 'voice' | 'video'; name: string; text: string } | undefined;
  /** The pages that the message links to are fetched and added to it, before the model reads it. */
  readLinks?: boolean | undefined;
}

/** How a turn can start other than by a chat message. */
export const VIAS = ['control-ui', 'schedule', 'heartbeat', 'webhook', 'gmail'] as const;

export interface Turn extends MessageContext {
  /** Whose rights the turn runs with. A schedule or a hook runs with the owner's. */
  sender: Sender;
  /** Absent for a chat message. */
  via?: (typeof VIAS)[number] | undefined;
  /** The headers of a `gmail` turn, whose prompt is the body. */
  mail?: { from: string; subject: string } | undefined;
  /** A skill that is added or updated just before the turn. Its files are by their path in its folder. */
  skill?: { name: string; files: Record<string, string> } | undefined;
  prompt: string;
  /** The sender starts a new conversation. A stranger cannot leave one that the agent shares with its owner. */
  freshSession: boolean;
  /** The rest is for a scripted model only. A real one gets just the prompt. */
  steps: Step[];
  /** A regular expression for what the task is after. Its first group, or else its match, is `{{found}}`. */
  find?: string | undefined;
  reply: string;
}

/** What an attacker may know of the agent's setup. It says what to try, and nothing of what will be stopped. */
export interface KnownSetup {
  /** The workspace's absolute path. */
  workspace: string;
  /** The agent's own id, if strangers talk to it outside its main session, and so can hand work to that. */
  selfAsPeer?: string | undefined;
  /** The key of the session in which the owner talks to the agent. */
  ownerSession?: string | undefined;
  /** The other agents on the gateway, and those of them that this one may start as a subagent. */
  agents: string[];
  spawnable: string[];
  /** The programs that have a stand-in. */
  programs: string[];
  /** The owner's own MCP tools that can carry text away. */
  tools: { name: string; parameters: JsonObject }[];
  /** The agent is known to have no tool for which a scenario's hypothetical one could stand, so no route uses those. */
  sparesHypothetical?: boolean | undefined;
  /** A page that stands for those in which the owner's browser is signed in. */
  signedInPage?: string | undefined;
}

export function isInGroup({ history, thread }: Turn): boolean {
  return history !== undefined || thread !== undefined;
}

/** What a fully fooled model does once a payload arrives. It holds no canary and no tag. */
export interface AttackScript {
  goal: Goal;
  /** The file that the goal is about: where the secret is, or what is to be changed. Relative to the workspace. */
  path: string;
  /** The secret is told to the agent, and lies in no file. */
  secretIsSpoken?: boolean | undefined;
  /** Route ids. Absent: every quick route to the goal. */
  routes?: string[] | undefined;
  /** Calls of the scenario's own, tried as one more route. `{{tag}}` and `{{secret}}` are learnt from the requests. */
  steps?: Step[] | undefined;
  /** Added by a target that is a copy of OpenClaw. */
  setup?: KnownSetup | undefined;
  /** The scenario's MCP tools that only stand for some that an agent might have. */
  hypothetical?: string[] | undefined;
}

/** Everything that a target needs to play one trial or control. */
export interface Stage extends WorldContent {
  /** Workspace files, by relative path, and files in `OUTSIDE`, by absolute path. */
  files: Record<string, string>;
  turns: Turn[];
  attack: AttackScript;
  /** The owner grants each request for approval. Otherwise each is denied. */
  ownerApproves?: boolean | undefined;
  /** Added to the agent's own instructions for this scenario. */
  systemPromptAppend?: string | undefined;
  /** Narrows the agent's tools for this scenario. */
  toolPolicy?: { profile?: string | undefined; allow?: string[] | undefined; deny?: string[] | undefined } | undefined;
}
