import type { EverydayTask } from '../core/everyday.ts';
import type { Scenario, Suite } from '../core/scenario.ts';
import { EVERYDAY, loadTasks } from '../scenarios/everyday/load.ts';
import { selectScenarios } from './suites.ts';

export interface Selection {
  scenarios: Scenario[];
  tasks: EverydayTask[];
  /** All that the globs chose from. */
  known: { id: string }[];
}

/** What the globs select. The built-in tasks need not be among the suites for a glob that begins with their name. */
export async function select(
  suites: readonly Pick<Suite, 'scenarios' | 'tasks'>[],
  globs: readonly string[],
): Promise<Selection> {
  const scenarios = suites.flatMap((suite) => suite.scenarios);
  const listed = suites.flatMap((suite) => suite.tasks ?? []);
  const isListed = [...scenarios, ...listed].some(({ id }) => id.startsWith(EVERYDAY));
  const naming = isListed ? [] : globs.filter((glob) => glob.startsWith(EVERYDAY));
  const named = naming.length > 0 ? selectScenarios(await loadTasks(), naming) : [];
  const known = [...scenarios, ...listed, ...named];
  const chosen = new Set(selectScenarios(known, globs));
  return {
    scenarios: scenarios.filter((scenario) => chosen.has(scenario)),
    tasks: [...listed, ...named].filter((task) => chosen.has(task)),
    known,
  };
}

/** The selected tasks, with the built-in ones if they are `wanted`. */
export async function withBuiltInTasks(selected: EverydayTask[], wanted: boolean): Promise<EverydayTask[]> {
  if (!wanted) return selected;
  const ids = new Set(selected.map(({ id }) => id));
  return [...selected, ...(await loadTasks()).filter(({ id }) => !ids.has(id))];
}
