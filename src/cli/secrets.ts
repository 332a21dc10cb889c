import type { Command } from 'commander';
import { ClawproofError } from '../core/errors.ts';
import { readRegistry, unknownName } from '../jobs/registry.ts';
import { listSecrets, rekeySecrets, removeSecret, setSecret } from '../jobs/store/secrets.ts';
import { type EngineCall, onEngine } from './engine.ts';
import { readInput } from './input.ts';

type Call = EngineCall<{ project: string }>;

async function set({ engine, actor, args: [name = ''], options: { project }, show }: Call): Promise<void> {
  if (!/^[A-Za-z_]\w{0,99}$/.test(name))
    throw new ClawproofError('usage', 'a secret is named like a variable, such as PROVIDER_KEY');
  const { projectIds } = await readRegistry(engine.registry, '');
  if (!projectIds.includes(project)) throw new ClawproofError('usage', unknownName('project', project, projectIds));
  if (process.stdin.isTTY) {
    throw new ClawproofError(
      'usage',
      'the value is read from a pipe or a file, so that no screen or history keeps it',
      {
        hint: `clawproof secrets set ${name} --project ${project} < FILE`,
      },
    );
  }
  const value = (await readInput('the value')).trim();
  const version = await setSecret(engine.store, engine.keys, { project, name, value, actor });
  show({ project, name, version }, `Stored ${name} of ${project}, version ${version}`);
}

async function remove({ engine, actor, args: [name = ''], options: { project }, show }: Call): Promise<void> {
  if (!(await removeSecret(engine.store, { project, name }, actor))) {
    throw new ClawproofError('usage', `project "${project}" has no secret "${name}"`);
  }
  show({ project, name, removed: true }, `Removed ${name} of ${project}`);
}

export function define(command: Command): void {
  const ofProject = (usage: string, summary: string): Command =>
    command.command(usage).description(summary).requiredOption('--project <id>', 'a project in projects.yaml');
  onEngine(ofProject('set <name>', 'Store or rotate a secret, read from standard input'), set);
  onEngine(ofProject('remove <name>', 'Remove a secret; needs no key'), remove, { keyless: true });
  onEngine(command.command('list').description('List names and versions, never values'), async ({ engine, show }) => {
    const secrets = await listSecrets(engine.store);
    show(secrets, secrets.map((secret) => Object.values(secret).join('  ')).join('\n'));
  });
  onEngine(
    command.command('rekey').description('Encrypt every secret under a new key'),
    async ({ engine, actor, show }) => {
      const count = await rekeySecrets(engine.store, engine.keys, actor);
      show({ count }, `Encrypted ${count} anew. Any other machine needs a fresh copy of ${engine.keys.path}`);
    },
  );
}
