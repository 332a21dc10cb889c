/** Takes what an agent did to its checkout into the job's tree, as far as its role's contract allows. */
import { truncate } from '../../core/text.ts';
import { changesBetween, type PathChange, takeInventory } from '../git/inventory.ts';
import type { Role } from '../registry.ts';
import { Halted } from '../run.ts';
import type { Checkout } from '../workspace/checkout.ts';
import { applyContract, matcher } from './scope.ts';
import type { Workshop } from './workshop.ts';

/** What test runs leave, and many people ignore only in their own Git settings, which a job does not read. */
const ALWAYS_EPHEMERAL = ['**/{__pycache__,.pytest_cache,.mypy_cache,.ruff_cache,.coverage,*.egg-info}'];

export interface Edits {
  /** With the changes that the contract allows. */
  tree: string;
  /** Why the others were left out. */
  violations: string[];
  /** Those of the others that a patch can hold, for the owner to read. */
  refused: Buffer | undefined;
}

export function fail(reason: string): never {
  throw new Halted({ state: 'failed', reason: truncate(reason, 2000) });
}

/** A new file that Git ignores is dropped. Tests run on the tree, so they cannot depend on one. */
async function changesIn(
  { policy, integration, signal }: Workshop,
  tree: string,
  checkout: Checkout,
): Promise<PathChange[]> {
  const before = await integration.inventory(tree);
  const skip = (path: string): boolean => checkout.supplied.has(path);
  const after = await takeInventory(checkout.directory, { algorithm: integration.objectFormat, skip, signal });
  const isEphemeral = matcher([...ALWAYS_EPHEMERAL, ...policy.ephemeral]);
  const changes = changesBetween(before, after).filter((change) => change.before ?? !isEphemeral(change.path));
  const ignored = await integration.ignored(changes.filter((change) => !change.before).map(({ path }) => path));
  return changes.filter(({ path }) => !ignored.has(path));
}

export async function holdsSecret({ run, integration }: Workshop, tree: string): Promise<boolean> {
  const added = await integration.additions(tree);
  return run.write(async ({ tx }) => tx.redact(added) !== added);
}

export async function takeEdits(
  workshop: Workshop,
  { role, tree, checkout }: { role: Role; tree: string; checkout: Checkout },
): Promise<Edits> {
  const { policy, integration } = workshop;
  const contract = { ...policy, write: policy.roles[role]?.write ?? [], submodules: await integration.submodules() };
  const { allowed, refused, violations } = applyContract(await changesIn(workshop, tree, checkout), contract);
  const edited = await integration.accept(tree, checkout.directory, allowed);
  if (await holdsSecret(workshop, edited)) fail('the change holds a secret');
  if (refused.length === 0) return { tree: edited, violations, refused: undefined };
  const attempt = await integration.accept(edited, checkout.directory, refused);
  const patch = (await holdsSecret(workshop, attempt)) ? undefined : await integration.patch(attempt, edited);
  return { tree: edited, violations, refused: patch };
}
