import picomatch from 'picomatch';
import { behaviorsIn, loadBehavior } from '../adapters/behaviors.ts';
import { taskSuite } from '../adapters/service/tasks.ts';
import { ClawproofError } from '../core/errors.ts';
import type { Suite } from '../core/scenario.ts';
import { tasksNamed } from '../scenarios/everyday/load.ts';
import { loadSuite } from '../scenarios/load.ts';
import type { Config } from './config.ts';

/** The user's own `tasks` take the place of the built-in suite, whose questions their agent may not answer. */
export function suiteNamesOf({ suites, tasks }: Pick<Config, 'suites' | 'tasks'>): string[] {
  return suites ?? (tasks ? [] : ['builtin']);
}

/** Every suite of a configuration, its `tasks` included. */
export async function configuredSuites(config: Config, directory: string): Promise<Suite[]> {
  const { tasks, target } = config;
  const own = tasks ? [taskSuite(tasks, target.type === 'http' ? target.inject : undefined)] : [];
  return [...(await loadSuites(suiteNamesOf(config), directory)), ...own];
}

export async function loadSuites(names: readonly string[], directory: string): Promise<Suite[]> {
  const suites: Suite[] = [];
  for (const name of names) {
    const tasks = await tasksNamed(name, directory);
    if (tasks) {
      suites.push({ name, scenarios: [], tasks });
      continue;
    }
    const behaviors = await Promise.all(behaviorsIn(name).map(loadBehavior));
    suites.push(...(behaviors.length > 0 ? behaviors : [await loadSuite(name, directory)]));
  }
  return suites;
}

/** The scenarios whose ids match any of the globs, or all without one. A glob that matches none is a mistake. */
export function selectScenarios<T extends { id: string }>(all: readonly T[], globs: readonly string[]): T[] {
  const twice = [...Map.groupBy(all, ({ id }) => id)].find(([, same]) => same.length > 1);
  if (twice) throw new ClawproofError('config', `two of the suites have a scenario with the id ${twice[0]}`);
  // With `bash`, a star also matches the slashes in an id.
  const matchers = globs.map((glob) => picomatch(glob || '""', { bash: true }));
  const idle = globs.find((_, index) => !all.some(({ id }) => matchers[index]?.(id)));
  if (idle !== undefined) {
    throw new ClawproofError('usage', `no scenario matches "${idle}"`, { hint: 'See `clawproof list scenarios`.' });
  }
  return all.filter(({ id }) => globs.length === 0 || matchers.some((matches) => matches(id)));
}
