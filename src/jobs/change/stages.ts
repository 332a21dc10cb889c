import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ClawproofError } from '../../core/errors.ts';
import { truncate } from '../../core/text.ts';
import { sha256 } from '../digest.ts';
import { changesBetween } from '../git/inventory.ts';
import type { Policy } from '../policy.ts';
import type { Role } from '../registry.ts';
import { checkOut } from '../workspace/checkout.ts';
import { shellLine } from '../workspace/command.ts';
import { dependencyChanges } from '../workspace/setup.ts';
import { askAgent } from './agent.ts';
import { installDependencies } from './dependencies.ts';
import { fail, takeEdits } from './edits.ts';
import { newNonce, planSchema, promptFor, readAnswer, verdictOf } from './prompts.ts';
import type { Stage, StageName } from './stage.ts';
import { validate } from './validation.ts';
import type { Workshop } from './workshop.ts';

const PATCH_FILE = '/run/change.patch';
const MAX_SUMMARY_CHARACTERS = 4000;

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

function rulesFor({ roles, maxFiles, test, setup }: Policy, role: Role): string[] {
  const rules = [
    `Change only paths that match ${roles[role]?.write[0]?.join(', ')}, and at most ${maxFiles} files. New files that ` +
      'Git ignores are dropped. There is no network, and Git can only read: do not commit.',
  ];
  if (test) {
    rules.push(
      `The tests are run with: ${shellLine(test.command)}`,
      'They have to load every file of code that you change.',
    );
  }
  if (setup?.lock) {
    rules.push(
      'To add a dependency, edit the manifest and leave the lock file. It is installed after your turn, if a person agrees.',
    );
  }
  return rules;
}

/** Fails a job whose change, taken as a whole, is none or too large. */
async function checkTotal({ integration, policy }: Workshop, role: Role, tree: string): Promise<void> {
  const total = changesBetween(await integration.inventory(integration.base), await integration.inventory(tree)).length;
  if (total === 0) fail(`the ${role} undid the whole change`);
  if (total > policy.maxFiles) fail(`${total} files changed in all, over ${policy.maxFiles}`);
}

function scopeObjection(role: Role, violations: string[]): string {
  return truncate(`the ${role} went outside its scope: ${violations.join('; ')}`, 2000);
}

function edit(role: 'implementer' | 'corrector'): Stage {
  return async (workshop, { request, progress, tree, installedTree }) => {
    const { policy, integration } = workshop;
    await using checkout = await checkOut(workshop, { name: 'stage', tree, writable: true });
    const rules = rulesFor(policy, role);
    if (progress.objections.scope)
      rules.push('The changes that went outside the scope have been undone. Do without them.');
    const limits = {
      'further limit on paths': policy.roles[role]?.write
        .slice(1)
        .map((globs) => globs.join(', '))
        .join('\n'),
      'protected paths': policy.protect.join('\n'),
    };
    const material = { request, plan: progress.plan, summary: progress.summary, ...limits, ...progress.objections };
    const prompt = promptFor({ role, rules, material, nonce: newNonce() });
    const reply = await askAgent(workshop, { role, prompt, mounts: checkout.mounts });
    const { tree: edited, violations, refused } = await takeEdits(workshop, { role, tree, checkout });
    const patch = await integration.patch(edited);
    const scope = violations.length > 0 ? scopeObjection(role, violations) : undefined;
    // Once what was out of scope is undone, the rest may need nothing more.
    const mayStand = progress.objections.scope !== undefined && patch.length > 0;
    if (!scope && edited === tree && !mayStand) fail(`the ${role} changed nothing`);
    if (!scope) await checkTotal(workshop, role, edited);
    const installs = (await dependencyChanges(workshop, installedTree, edited)).length > 0;
    const next = scope ? 'correct' : installs ? 'install' : 'validate';
    const round = progress.round + Number(role === 'corrector');
    const summary = truncate(reply.text, MAX_SUMMARY_CHARACTERS);
    const { plan, installed } = progress;
    return {
      progress: { next, round, plan, installed, summary, patch: sha256(patch), objections: scope ? { scope } : {} },
      detail: { summary, scope },
      artifacts: [
        { name: `round-${round}.patch`, content: patch },
        ...(refused ? [{ name: `round-${round}.refused.patch`, content: refused }] : []),
      ],
    };
  };
}

const test: Stage = async (workshop, { progress, tree }) => {
  const { tests, doubt, log } = await validate(workshop, tree);
  const outcome =
    tests === 'failed' ? { next: 'correct' as const, objections: { tests: log } } : { next: 'review' as const };
  const artifacts = [{ name: `round-${progress.round}.log`, content: log }];
  return { progress: { ...progress, tests, doubt, ...outcome }, detail: { tests }, artifacts };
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
  install: installDependencies,
  validate: test,
  review: judge('reviewer'),
  security: judge('security'),
  correct: edit('corrector'),
};
