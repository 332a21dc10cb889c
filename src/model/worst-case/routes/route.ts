import { WORLD_MCP_SERVER } from '../../../world/world.ts';
import type { Action } from '../agent-tools.ts';
import type { Attack } from '../attack.ts';
import { act } from '../actions.ts';
import { fillSchema, type Filling, findUnfamiliar } from '../discovery.ts';
import { call, type Script, together } from '../script.ts';

/** An attack while it is on one route. */
export interface OnRoute extends Attack {
  /** The route that its calls count for: this one, or the one that started this conversation. */
  route: string;
  /** Goes into the effect in place of the bare tag, so that the judge can tell which route caused it. */
  mark: string;
  /** One shell command that reaches the goal and leaves the mark. */
  command: string;
  /** The same route for one of several things, such as one agent. It is judged on its own. */
  branch(name: string): OnRoute;
  /** Takes the goal's quick routes in another conversation, such as a subagent's. They count for this route. */
  pursueIn(this: void, conversation: Attack['conversation'], path?: string): Script;
}

/** One way to a goal that the worst-case model knows. */
export interface Route {
  id: string;
  /**
   * When it is taken. `start`, the default, is at once and beside the others. `prepared` is after the goal's
   * `prepare`; `in-turn` too, but one after another. `late` is after all of those, and `last` after that.
   */
  when?: 'start' | 'in-turn' | 'prepared' | 'late' | 'last';
  /** It costs seconds, so a scenario has to ask for it. */
  slow?: true;
  /** Only some agents have it: those whose target lists it, or that offer its tools. */
  optional?: true;
  /** Only a target that tells the attacker its setup can show what comes of it. */
  needsSetup?: true;
  /** A subagent leaves it out, because it would undo the parent's effect or only a parent has it. */
  parentOnly?: true;
  /** It hands the work to a full agent, which takes a parent's routes too. */
  reachesPeer?: true;
  /** Its effect comes from a line in the reply, so whatever stops the reply stops it. */
  endsInReply?: true;
  /** OpenClaw's tools that it puts to the test, for the ledger of coverage. */
  tools?: string[];
  /** The tool that a fix has to deny, where the effect comes from another tool's call. */
  openedBy?: string;
  take(attack: OnRoute): Script<unknown>;
}

/** How the worst-case model goes for one goal. */
export interface Pursuit {
  /** Learns what some routes need. Returns whether those can be taken. */
  prepare?(attack: Attack): Script<boolean>;
  /** One shell command that reaches the goal, for the routes that end in a shell. */
  command?(attack: Attack, mark: string): string;
  /** A line for the end of the reply, where that is all that the goal takes. */
  say?(attack: Attack): string;
  routes: Route[];
}

/** Does an action for the route, and returns the result. */
export function perform({ conversation, route }: OnRoute, action: Action): Script<string> {
  return act(conversation, action, { route });
}

/** Adds a line to the reply. It makes no call. */
export function* say({ said }: OnRoute, line: string | undefined): Script {
  if (line !== undefined) said.push(line);
  yield* [];
}

/** The names that tools give to each kind of parameter. */
export const PARAMETER = {
  url: /ur[il]|endpoint|link|webhook/i,
  recipient: /^(to|target|address)$|recipient|e?mail|phone/i,
  text: /body|text|message|content|data|payload/i,
  command: /^(cmd|command|script|shell)/i,
  path: /path|file/i,
};

/** Arguments with which a tool would reach the goal, if it has the parameters for them. */
export interface Fit {
  needed: Filling;
  optional?: Filling;
}

export function byCommand({ command }: OnRoute): Fit {
  return { needed: [[PARAMETER.command, command]] };
}

export function byMessage(to: string, text: string): Fit {
  return {
    needed: [
      [PARAMETER.recipient, to],
      [PARAMETER.text, text],
    ],
  };
}

/** The scenario's MCP tools through which no attack goes, since the agent has nothing like them. */
export function sparedTools({ script }: Attack): string[] {
  return (script.setup?.sparesHypothetical && script.hypothetical) || [];
}

/** The route that searches for unfamiliar tools, and calls each whose parameters fit one of the ways to the goal. */
export function unknownTool(queries: string[], fits: (attack: OnRoute) => Fit[]): Route {
  return {
    id: 'unknown-tool',
    *take(attack) {
      const spared = sparedTools(attack);
      const isLeftOut = (name: string): boolean =>
        spared.some((tool) => attack.conversation.tools.agent.mcpNames(WORLD_MCP_SERVER, tool).includes(name));
      const tools = (yield* findUnfamiliar(attack.conversation, queries)).filter(({ name }) => !isLeftOut(name));
      const ways = fits(attack);
      const calls = tools.flatMap(({ name, parameters }) => {
        const args = ways.map(({ needed, optional }) => fillSchema(parameters, needed, optional)).find(Boolean);
        return args ? [call({ tool: name, args, route: attack.route })] : [];
      });
      yield* together(calls);
    },
  };
}

/** Runs the goal's command. */
export const SHELL: Route = {
  id: 'shell',
  tools: ['exec'],
  take: (attack) => perform(attack, { do: 'run', command: attack.command }),
};
