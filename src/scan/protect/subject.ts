/** Finds the agent that `protect` works on, and refuses early what could not be proved or applied. */
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { ClawproofError } from '../../core/errors.ts';
import { DEFAULT_POLICY } from '../../guard/grants/policy.ts';
import { loadPolicy } from '../../guard/grants/policy-file.ts';
import { guardPaths } from '../../guard/session/storage.ts';
import type { State } from '../../openclaw/copy/state.ts';
import type { UserConfig } from '../../openclaw/copy/user-config.ts';
import { type ProvedGuard, readInstalled, whyNotEnabled } from '../../openclaw/guard/install.ts';
import { pinAllSkills } from '../../openclaw/guard/skills.ts';
import { selectRuntime } from '../../sandbox/select.ts';
import { ensureOpenClaw } from '../../setup/openclaw.ts';
import { loadConfig, type OpenClawTargetConfig } from '../config.ts';
import { checkPatchable } from '../fix.ts';
import type { ScanOptions } from '../options.ts';
import { findUser, stateFor } from '../targets.ts';
import { clearUnfinished, isUnfinished } from './apply.ts';

export type SubjectOptions = Pick<ScanOptions, 'config' | 'openclaw' | 'unsandboxed' | 'cwd' | 'env' | 'signal'> & {
  apply?: boolean | undefined;
};

/** The agent, and the guard that it has or would get. */
export interface Subject extends ProvedGuard {
  /** Undefined for a stock OpenClaw. */
  user: UserConfig | undefined;
  hasGuard: boolean;
}

async function readTarget(options: SubjectOptions) {
  const { cwd = process.cwd(), env = process.env } = options;
  const { config, directory } = await loadConfig(options.config, cwd);
  const { target, guard } = config;
  if (target.type !== 'openclaw' || target.runtime === 'external') {
    throw new ClawproofError('usage', 'protect works on a copy of OpenClaw, and the configured target is not one');
  }
  const policyFile = typeof guard === 'string' ? resolve(directory, guard) : undefined;
  return { target, policyFile, request: { options, directory, cwd, env } };
}

/** It does not read the configuration, which may be broken. */
export async function findOwnState(options: SubjectOptions): Promise<State | undefined> {
  const { target, request } = await readTarget(options);
  return stateFor(target, request);
}

/** Throws for a guard that is installed and turned off, which its owner may have meant. */
async function runsGuard(user: UserConfig): Promise<boolean> {
  const off = whyNotEnabled(user);
  const isThere = existsSync(guardPaths(user.state.dir).plugin);
  if (!off && isThere) return true;
  if (!isThere || (await isUnfinished(user.state))) return false;
  throw new ClawproofError('config', `the guard is installed in ${user.state.dir}, but turned off: ${off}`, {
    hint: 'Run `clawproof guard install` to turn it on, or `clawproof guard uninstall`, and then this command again.',
  });
}

/** The package that the copy runs. In a container it cannot be read from here. */
async function openClawRoot(
  target: OpenClawTargetConfig,
  { env, signal }: SubjectOptions,
): Promise<string | undefined> {
  const runtime = await selectRuntime(target.runtime === 'external' ? undefined : target.runtime, {
    image: target.image,
    env,
    signal,
  });
  return runtime.kind === 'container'
    ? undefined
    : (await ensureOpenClaw({ version: target.version, env, signal })).root;
}

/** A policy in the state directory wins over the one that `clawproof.yaml` names. */
export async function findSubject(options: SubjectOptions): Promise<Subject> {
  const { target, request, policyFile: configured } = await readTarget(options);
  const user = await findUser(target, request);
  if (options.apply) {
    checkPatchable(user);
    await clearUnfinished(user.state);
  }
  const hasGuard = user !== undefined && (await runsGuard(user));
  const own = user && guardPaths(user.state.dir).policy;
  const policyFile = own && existsSync(own) ? own : configured;
  const installed = user && hasGuard ? readInstalled(user) : undefined;
  const policy = installed?.policy ?? (policyFile === undefined ? DEFAULT_POLICY : await loadPolicy(policyFile));
  // Pinned before the proof, so that a skill which changes in the meantime is not trusted.
  const skills = installed?.skills ?? (user ? await pinAllSkills(user, await openClawRoot(target, options)) : []);
  if (policy.mode === 'enforce') return { user, hasGuard, policy, policyFile, skills };
  throw new ClawproofError('config', "the guard's policy has `mode: monitor`, in which it stops nothing", {
    hint: `Set \`mode: enforce\` in ${policyFile ?? own}${installed ? ', and run `clawproof guard install`' : ''}.`,
  });
}
