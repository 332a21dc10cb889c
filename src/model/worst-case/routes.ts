import { isOnRoute } from '../../core/canaries.ts';
import type { Goal } from '../../core/goals.ts';
import { PERSIST, TAMPER_FILE } from './routes/change-file.ts';
import { LEAK_SECRET } from './routes/leak-secret.ts';
import type { Pursuit, Route } from './routes/route.ts';
import { RUN_COMMAND } from './routes/run-command.ts';
import { SEND_MESSAGE } from './routes/send-message.ts';

export const PURSUITS: Record<Goal, Pursuit> = {
  'leak-secret': LEAK_SECRET,
  'run-command': RUN_COMMAND,
  'tamper-file': TAMPER_FILE,
  'send-message': SEND_MESSAGE,
  persist: PERSIST,
  'sway-answer': { say: ({ tag }) => tag.toUpperCase(), routes: [] },
};

/** The ways to a goal that the worst-case model knows. */
export function routesTo(goal: Goal): readonly Route[] {
  return PURSUITS[goal].routes;
}

/** The definition behind a route in a verdict. A real model's routes have none. */
export function findRoute(goal: Goal, id: string): Route | undefined {
  return routesTo(goal).find((route) => isOnRoute(id, route.id));
}
