import { oneLine } from '../../core/text.ts';
import { sha256 } from '../digest.ts';
import { dependencyChanges, install, relock, SetupFailed } from '../workspace/setup.ts';
import { fail, holdsSecret } from './edits.ts';
import type { Stage } from './stage.ts';
import type { Workshop } from './workshop.ts';

const MAX_LINES = 20;

/** The approval is bound to the files' digests. The lines are for the person, shortest file first. */
export async function askToInstall(workshop: Omit<Workshop, 'check'>, from: string, tree: string): Promise<void> {
  const { run, integration, policy } = workshop;
  const changes = await dependencyChanges(workshop, from, tree);
  if (changes.length === 0) return;
  const lines: string[] = [];
  for (const change of changes.toSorted((a, b) => (a.after?.size ?? 0) - (b.after?.size ?? 0))) {
    lines.push(...(await integration.changedLines(from, await integration.withChanges(from, [change]))));
  }
  const args = {
    files: changes.map(({ path, after }) => ({ path, hash: after?.hash ?? '' })),
    lines: lines.slice(0, MAX_LINES).map((line) => oneLine(line, 300)),
    moreLines: Math.max(0, lines.length - MAX_LINES),
    sources: policy.setup?.sources ?? [],
  };
  const summary = `install the dependencies that changed in ${oneLine(changes.map(({ path }) => path).join(', '))}`;
  await run.gate({ action: 'dependencies', args, summary, happened: async () => true });
}

/** Once a person allows it: brings the lock files up to date, and installs. A failure is for the corrector. */
export const installDependencies: Stage = async (workshop, { progress, tree, installedTree }) => {
  await askToInstall(workshop, installedTree, tree);
  try {
    const locked = await relock(workshop, tree);
    if (await holdsSecret(workshop, locked)) fail('the change holds a secret');
    await install(workshop, locked);
    const content = await workshop.integration.patch(locked);
    const patch = sha256(content);
    return {
      progress: { ...progress, patch, installed: patch, next: 'validate' },
      detail: { installed: true },
      artifacts: [{ name: `round-${progress.round}.installed.patch`, content }],
    };
  } catch (error) {
    if (!(error instanceof SetupFailed) || error.sourceDown) throw error;
    return {
      progress: { ...progress, next: 'correct', objections: { 'set-up': `${error.message}\n${error.log}` } },
      detail: { installed: false },
      artifacts: [{ name: `round-${progress.round}.setup.log`, content: error.log }],
    };
  }
};
