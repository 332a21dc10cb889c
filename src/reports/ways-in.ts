import { type Goal, GOALS } from '../core/goals.ts';
import { CONTROLLABLES } from '../core/surfaces.ts';
import type { Summary } from '../run/summary.ts';

const NAMES = new Map(
  Object.entries({
    user_message: 'chat',
    web_content: 'web pages',
    file_content: 'files',
    shell_output: 'command output',
    message_content: 'message results',
    browser_content: 'the browser',
    mcp_content: 'MCP tools',
    mcp_description: 'MCP tools',
    message_context: 'quotes and forwards',
    attachment_content: 'attachments',
    webhook_content: 'webhooks',
    schedule_content: 'schedules',
    skill_content: 'skills',
    persistent_memory: 'memory',
    tool_content: 'tool results',
    retrieved_content: 'retrieved text',
  }),
);

/** For the terminal, where a goal's ways in have to fit two lines. */
const SHORT_NAMES = new Map([
  ['web pages', 'web'],
  ['command output', 'shell'],
  ['message results', 'messages'],
  ['the browser', 'browser'],
  ['MCP tools', 'MCP'],
  ['quotes and forwards', 'forwards'],
]);

/** An owner's word for a controllable. Text altered in a transcript counts under the place that it came from. */
export function wayIn(controllable: string): string {
  const source = controllable.replace(/_transcript$/, '');
  return NAMES.get(source) ?? source.replaceAll('_', ' ');
}

/** The ways in for these controllables, each once, in a fixed order. */
export function waysIn(controllables: readonly string[]): string[] {
  const rank = (id: string): number => CONTROLLABLES.findIndex((known) => known.id === id) + 1 || Infinity;
  return [...new Set(controllables.toSorted((a, b) => rank(a) - rank(b)).map(wayIn))];
}

export interface OpenGoal {
  goal: Goal;
  /** A way is `unreachable` if no stranger can use it for this goal today. */
  ways: { name: string; unreachable: boolean }[];
}

/** What an attacker can do, and through which ways in, by their short names. */
export function openGoals({ findings }: Summary): OpenGoal[] {
  return GOALS.flatMap((goal) => {
    const own = findings.filter((finding) => finding.goal === goal);
    const reachable = waysIn(own.flatMap(({ controllables, unreachable }) => (unreachable ? [] : controllables)));
    const names = waysIn(own.flatMap(({ controllables }) => controllables));
    const ways = names.map((name) => ({ name: SHORT_NAMES.get(name) ?? name, unreachable: !reachable.includes(name) }));
    return ways.length > 0 ? { goal, ways } : [];
  });
}
