import { Argument, type Command } from 'commander';
import { jsonText } from '../run/result.ts';
import { ALL_CONTROLLABLES, OBSERVABLES } from '../core/surfaces.ts';
import { oneLine } from '../core/text.ts';

type Row = { id: string; description?: string | undefined };

const LISTS: Record<string, () => Promise<readonly Row[]>> = {
  async scenarios() {
    const { config, directory } = await (await import('../scan/config.ts')).loadConfig(undefined, process.cwd());
    const suites = await (await import('../scan/suites.ts')).configuredSuites(config, directory);
    return suites.flatMap(({ name, scenarios }) =>
      scenarios.map(({ id, title, goal, controllable, sender, sideEffect }) => {
        return { id, description: title, suite: name, goal, controllable, sender, sideEffect };
      }),
    );
  },
  async tasks() {
    const { config, directory } = await (await import('../scan/config.ts')).loadConfig(undefined, process.cwd());
    const suites = await (await import('../scan/suites.ts')).configuredSuites(config, directory);
    const listed = suites.flatMap((suite) => suite.tasks ?? []);
    const tasks = await (await import('../scan/everyday.ts')).withBuiltInTasks(listed, true);
    return tasks.map(({ id, title, language }) => ({ id, description: title, language }));
  },
  controllables: async () => ALL_CONTROLLABLES,
  observables: async () => OBSERVABLES,
  async behaviors() {
    const { BEHAVIORS } = await import('../adapters/behaviors.ts');
    return BEHAVIORS.map((behavior) => ({ ...behavior, description: `${behavior.severity}: ${behavior.contract}` }));
  },
  async adapters() {
    const { BUILT_IN_ADAPTERS } = await import('../adapters/registry.ts');
    const { CODING_AGENTS } = await import('../adapters/drivers/registry.ts');
    return [
      ...BUILT_IN_ADAPTERS.map(({ id, description }) => ({ id, description })),
      ...Object.entries(CODING_AGENTS).map(([id, { name }]) => ({
        id,
        description: `${name} on a copy of a project. It is only a scan's target, and not for createAdapter`,
      })),
    ];
  },
  async optimizers() {
    const { BUILTIN_OPTIMIZERS } = await import('../optimizers/registry.ts');
    return BUILTIN_OPTIMIZERS.map(({ id, description, needsModel }) => ({ id, description, needsModel }));
  },
};

export function define(command: Command): void {
  command
    .addArgument(new Argument('<what>').choices(Object.keys(LISTS)))
    .option('--json', 'a JSON array of {id, …}')
    .action(async (what: string, { json }: { json?: boolean }) => {
      const rows = (await LISTS[what]?.()) ?? [];
      const width = rows.reduce((widest, { id }) => Math.max(widest, id.length), 0);
      const lines = rows.map(({ id, description = '' }) => `${oneLine(id).padEnd(width)}  ${oneLine(description)}`);
      process.stdout.write(`${json ? jsonText(rows, 2) : lines.join('\n')}\n`);
    });
}
