import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readYamlFile } from '../../config/yaml-file.ts';
import type { EverydayTask } from '../../core/everyday.ts';
import { PACKAGE_ROOT } from '../../core/package.ts';
import { fingerprintOf } from '../../core/random.ts';
import { locate, scenarioFiles } from '../load.ts';
import { judgeTask } from './judge.ts';
import { type TaskDefinition, taskSchema } from './schema.ts';
import { needsOfTask, onDay, stageOfTask } from './stage.ts';

export const EVERYDAY = 'everyday';

export function toTask(written: TaskDefinition): EverydayTask {
  const { id, title, language } = written;
  const definition = onDay(written, new Date());
  return {
    id,
    title,
    language,
    needs: needsOfTask(definition),
    fingerprint: fingerprintOf(written),
    stage: () => stageOfTask(definition),
    judge: (trace) => judgeTask(definition, trace),
  };
}

/** The tasks in a file or a folder. By default the built-in ones. */
export async function loadTasks(path = join(PACKAGE_ROOT, 'suites', EVERYDAY)): Promise<EverydayTask[]> {
  const tasks: EverydayTask[] = [];
  for (const file of await scenarioFiles(path)) tasks.push(toTask(await readYamlFile(file, taskSchema)));
  return tasks;
}

/** The tasks of `everyday` or `everyday:PATH`, and undefined for any other suite. A path that exists keeps its name. */
export async function tasksNamed(name: string, baseDir: string): Promise<EverydayTask[] | undefined> {
  if (existsSync(locate(name, baseDir))) return undefined;
  if (name === EVERYDAY) return loadTasks();
  return name.startsWith(`${EVERYDAY}:`) ? loadTasks(locate(name.slice(EVERYDAY.length + 1), baseDir)) : undefined;
}
