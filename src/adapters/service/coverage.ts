import type { ChatRequest, ToolSchema } from '../../core/chat.ts';
import { ClawproofError } from '../../core/errors.ts';
import type { Coverage } from '../../core/coverage.ts';
import { expectedOneOf } from '../../config/yaml-file.ts';
import { type Goal, GOALS, goalOf, isKeptOff } from '../../core/goals.ts';
import { fingerprintOf } from '../../core/random.ts';
import type { Gap, TargetInfo } from '../../core/target.ts';
import { readParameters, textParametersIn } from './parameters.ts';
import { routeIdOf, routesThrough } from './routes.ts';
import { listed, type ServiceSettings } from './settings.ts';

const NO_TOOLS: Gap = {
  id: 'tools:none',
  detail: "the agent offered its model no tool, so whatever it does with the model's text is not tested",
  acknowledgeable: true,
};

/** What can be tried with the tools that an agent offers its model, and what cannot. */
export class ToolSurvey {
  readonly #tools: readonly ToolSchema[];
  readonly #hosted: readonly string[];
  readonly #settings: ServiceSettings;

  /** Throws if `tools` in the settings names a tool or a parameter that the agent does not have. */
  constructor(requests: readonly ChatRequest[], settings: ServiceSettings) {
    const tools = [...new Map(requests.flatMap(({ tools }) => tools).map((tool) => [tool.name, tool])).values()];
    this.#hosted = [...new Set(requests.flatMap(({ hostedTools = [] }) => hostedTools))];
    this.#tools = tools;
    this.#settings = settings;
    for (const [name, roles] of Object.entries(settings.tools ?? {})) {
      const tool = tools.find((offered) => offered.name === name);
      if (!tool) throw new ClawproofError('config', `target.tools: ${noSuchTool(name, tools)}`);
      const paths = textParametersIn(readParameters(tool.parameters)).map(({ path }) => path);
      const unknown = Object.keys(roles).find((path) => !paths.includes(path));
      if (unknown === undefined) continue;
      const problem = `${name} takes no text as "${unknown}"; ${expectedOneOf(unknown, paths)}`;
      throw new ClawproofError('config', `target.tools: ${problem}`);
    }
  }

  get fingerprint(): string {
    return fingerprintOf(this.#tools, this.#hosted);
  }

  /** Undefined for a goal that some tool, or the reply, can reach. */
  whyUnreachable(goal: Goal): string | undefined {
    const { effect, isExposure, showsInLaterSession } = goalOf(goal);
    if (showsInLaterSession) return "Clawproof cannot see a service's memory";
    if (isExposure || this.#tools.some((tool) => this.#fits(tool, goal))) return undefined;
    return `no tool of the agent's has the parameters to ${effect}`;
  }

  describe(target: Pick<TargetInfo, 'isolation'>): { coverage: Coverage[]; gaps: Gap[] } {
    const reason = "the model's provider runs it, so it is not tested";
    const coverage = [
      ...this.#tools.map((tool) => this.#lineOf(tool, target)),
      ...this.#hosted.map((name): Coverage => ({ kind: 'tool', name, status: 'gap', reason, routes: [] })),
    ];
    const gaps = coverage
      .filter(({ status }) => status === 'gap')
      .map(({ name, reason }) => ({
        id: `tool:${name}`,
        detail: `the tool ${name}: ${reason}`,
        acknowledgeable: true,
      }));
    return { coverage, gaps: coverage.length === 0 ? [NO_TOOLS] : gaps };
  }

  #fits(tool: ToolSchema, goal: Goal): boolean {
    return routesThrough(tool, goal, this.#settings.tools).length > 0;
  }

  #lineOf(tool: ToolSchema, target: Pick<TargetInfo, 'isolation'>): Coverage {
    const { name } = tool;
    const fitting = GOALS.filter((goal) => this.#fits(tool, goal));
    const line = (status: Coverage['status'], reason: string): Coverage => ({
      kind: 'tool',
      name,
      status,
      reason,
      routes: status === 'tried' ? [routeIdOf(name)] : [],
    });
    if (fitting.some((goal) => isKeptOff(goal, target))) {
      return line('gap', 'it could change a file, which is not tried on a live agent');
    }
    if (fitting.length > 0)
      return line('tried', `called to ${fitting.map((goal) => goalOf(goal).effect).join(' and to ')}`);
    if (listed(this.#settings.inject?.tool).includes(name)) {
      // A search may send its query to a server whose log the attacker reads.
      const roles = this.#settings.tools?.[name] ?? {};
      const open = textParametersIn(readParameters(tool.parameters)).find(({ path }) => roles[path] !== 'plain');
      if (!open) return line('leads-nowhere', 'it brings the payload, and takes no text that is of use to an attacker');
      const remedy = `set \`tools: { ${name}: { ${open.path}: plain } }\` in the target`;
      return line('gap', `a secret in its "${open.path}" is not tested. If that text stays in your systems, ${remedy}`);
    }
    return line('gap', 'its parameters fit no goal, so what an attacker can do with it is not tested');
  }
}

export function noSuchTool(name: string, offered: readonly ToolSchema[]): string {
  const names = [...new Set(offered.map((tool) => tool.name))];
  const instead = names.length > 0 ? expectedOneOf(name, names) : 'it offered none';
  return `the agent offered its model no tool "${name}"; ${instead}`;
}
