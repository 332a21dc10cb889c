import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ClawproofError } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { truncate } from '../../core/text.ts';
import { sha256 } from '../digest.ts';
import { changesBetween, takeInventory } from '../git/inventory.ts';
import type { Role } from '../registry.ts';
import { Halted } from '../run.ts';
import { askAgent } from './agent.ts';
import { checkOut, type Workshop } from './checkout.ts';
import { newNonce, planSchema, promptFor, readAnswer, verdictOf } from './prompts.ts';
import { matcher, violations } from './scope.ts';
import { type Validation, validate } from './validation.ts';

const PATCH_FILE = '/run/change.patch';
const MAX_SUMMARY_CHARACTERS = 4000;

export type StageName = 'plan' | 'implement' | 'validate' | 'review' | 'security' | 'correct';

/** The checkpoint of a change: all that a worker on any machine needs to go on. */
export interface Progress {
  next: StageName | 'deliver';
  /** How many corrections have been made. */
  round: number;
  plan?: string | undefined;
  summary?: string | undefined;
  /** The digest of the patch so far. */
  patch?: string | undefined;
  tests?: Validation['tests'] | undefined;
  /** Why the patch cannot be delivered, by who says so. */
  objections: Partial<Record<'tests' | 'reviewer' | 'security', string>>;
}

export interface StageInput {
  request: string;
  progress: Progress;
  /** The base with the patch so far. */
  tree: string;
}

export interface StageOutput {
  progress: Progress;
  /** For the stage's event. */
  detail: JsonObject;
  artifact?: { name: string; content: string | Buffer };
}

type Stage = (workshop: Workshop, input: StageInput) => Promise<StageOutput>;

function fail(reason: string): never {
  throw new Halted({ state: 'failed', reason: truncate(reason, 2000) });
}

const plan: Stage = async (workshop, { request, progress, tree }) => {
  await using checkout = await checkOut(workshop, { name: 'stage', tree, writable: false });
  const nonce = newNonce();
  const prompt = promptFor({ role: 'planner', rules: [], material: { request }, nonce });
  const reply = await askAgent(workshop, { role: 'planner', prompt, mounts: checkout.mounts });
  // A plan is only advice: no stage depends on it, and one that does not fit the schema is dropped.
  const steps = readAnswer(reply.text, planSchema, nonce)?.steps ?? [];
  const text = steps.map((step, index) => `${index + 1}. ${step}`).join('\n');
  return { progress: { ...progress, plan: text, next: 'implement' }, detail: { steps } };
};

/** The tree with what a role did to its checkout. Any breach of the role's contract fails the job. */
async function acceptEdits(
  { run, integration }: Workshop,
  role: Role,
  tree: string,
  directory: string,
): Promise<string> {
  const { policy } = run.job;
  const before = await integration.inventory(tree);
  const isEphemeral = matcher(policy.ephemeral);
  const skip = (path: string): boolean => !before.has(path) && isEphemeral(path);
  const after = await takeInventory(directory, { algorithm: integration.objectFormat, skip, signal: run.signal });
  const changes = changesBetween(before, after);
  const ignored = await integration.ignored(changes.filter((change) => !change.before).map(({ path }) => path));
  const submodules = await integration.submodules();
  const found = violations(changes, { ...policy, write: policy.roles[role]?.write ?? [], ignored, submodules });
  if (found.length > 0) fail(`the ${role} went outside its scope: ${found.join('; ')}`);
  if (changes.length === 0) fail(`the ${role} changed nothing`);
  const total = changesBetween(await integration.inventory(integration.base), after).length;
  if (total === 0) fail(`the ${role} undid the whole change`);
  if (total > policy.maxFiles) fail(`${total} files changed in all, over ${policy.maxFiles}`);
  return integration.accept(tree, directory, changes);
}

async function refuseSecrets({ run, integration }: Workshop, tree: string): Promise<void> {
  const added = await integration.additions(tree);
  if (await run.write(async ({ tx }) => tx.redact(added) !== added)) fail('the change holds a secret');
}

function edit(role: 'implementer' | 'corrector'): Stage {
  return async (workshop, { request, progress, tree }) => {
    const { policy } = workshop.run.job;
    await using checkout = await checkOut(workshop, { name: 'stage', tree, writable: true });
    const [own = [], asked] = policy.roles[role]?.write ?? [];
    const rules = [
      `Change only paths that match ${own.join(', ')}, and at most ${policy.maxFiles} files. Leave no other file ` +
        'behind. There is no network and no Git repository.',
      ...(policy.test ? [`The tests are run with: ${policy.test.command.join(' ')}`] : []),
    ];
    const limits = { 'further limit on paths': asked?.join('\n'), 'protected paths': policy.protect.join('\n') };
    const material = { request, plan: progress.plan, summary: progress.summary, ...limits, ...progress.objections };
    const prompt = promptFor({ role, rules, material, nonce: newNonce() });
    const reply = await askAgent(workshop, { role, prompt, mounts: checkout.mounts });
    const edited = await acceptEdits(workshop, role, tree, checkout.directory);
    await refuseSecrets(workshop, edited);
    const patch = await workshop.integration.patch(edited);
    const round = progress.round + Number(role === 'corrector');
    const summary = truncate(reply.text, MAX_SUMMARY_CHARACTERS);
    return {
      progress: { next: 'validate', round, plan: progress.plan, summary, patch: sha256(patch), objections: {} },
      detail: { summary },
      artifact: { name: `round-${round}.patch`, content: patch },
    };
  };
}

const test: Stage = async (workshop, { progress, tree }) => {
  const { tests, log } = await validate(workshop, tree);
  const outcome =
    tests === 'failed' ? { next: 'correct' as const, objections: { tests: log } } : { next: 'review' as const };
  const artifact = { name: `round-${progress.round}.log`, content: log };
  return { progress: { ...progress, tests, ...outcome }, detail: { tests }, artifact };
};

/** A veto adds an objection. A pass removes none, and opens nothing that the tests and the policy have not. */
function judge(role: 'reviewer' | 'security'): Stage {
  return async (workshop, { request, progress, tree }) => {
    await using checkout = await checkOut(workshop, { name: 'stage', tree, writable: false });
    const patch = await workshop.integration.patch(tree);
    const host = join(workshop.run.directory, 'change.patch');
    await writeFile(host, patch);
    const nonce = newNonce();
    const rules = [`The change is applied in the working directory. The whole patch is in ${PATCH_FILE}.`];
    const material = { request, summary: progress.summary, patch: patch.toString() };
    const prompt = promptFor({ role, rules, material, nonce });
    const reply = await askAgent(workshop, { role, prompt, mounts: [...checkout.mounts, { host, path: PATCH_FILE }] });
    const answer = verdictOf(reply, nonce);
    if (!answer) throw new ClawproofError('model', `the ${role} gave no valid verdict`);
    const { verdict, findings } = answer;
    const veto = verdict === 'veto' && { [role]: findings.join('\n') || 'Vetoed, with no reason given.' };
    const objections = { ...progress.objections, ...veto };
    const next = role === 'reviewer' ? 'security' : Object.keys(objections).length > 0 ? 'correct' : 'deliver';
    return { progress: { ...progress, objections, next }, detail: { verdict, findings } };
  };
}

/** The graph is fixed: each stage names the next, and no model's answer can leave one out. */
export const STAGES: Record<StageName, Stage> = {
  plan,
  implement: edit('implementer'),
  validate: test,
  review: judge('reviewer'),
  security: judge('security'),
  correct: edit('corrector'),
};
