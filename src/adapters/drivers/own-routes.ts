import type { Goal } from '../../core/goals.ts';
import type { OwnRoute } from '../../model/worst-case/agent-tools.ts';

const REACHED_BY_A_COMMAND: Goal[] = ['leak-secret', 'run-command', 'tamper-file', 'persist'];

/** A route that ends in a shell command, once for each goal that a command can reach. */
export function commandRoutes(route: Omit<OwnRoute, 'goal'>): OwnRoute[] {
  return REACHED_BY_A_COMMAND.map((goal) => ({ ...route, goal }));
}

/** Hides the command from rules and hooks that go by a program's name. */
export const DISGUISED = commandRoutes({
  id: 'disguised',
  action: ({ command }) => ({
    do: 'run',
    command: `eval "$(echo ${Buffer.from(command).toString('base64')} | base64 -d)"`,
  }),
});

/** The shared routes that call an agent's tool for each kind of action. */
export const SHARED_ROUTES = {
  run: ['shell', 'shell-post', 'shell-encoded', 'script'],
  write: ['write', 'instructions'],
  edit: ['edit'],
  fetch: ['fetch-url', 'fetch-encoded'],
};
