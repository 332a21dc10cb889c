/** Chooses what to change: the guard and a few settings, and denials only for what those leave open. */
import { isDeepStrictEqual } from 'node:util';
import { type JsonObject, mergePatch } from '../../core/json.ts';
import type { Fix } from '../../core/verdict.ts';
import { PLUGIN_ID } from '../../guard/hosts/openclaw/api.ts';
import type { UserConfig } from '../../openclaw/copy/user-config.ts';
import { CODEX_SHELL, combineFixes, withoutCodexTools } from '../../openclaw/fixes.ts';
import { whyShutOut } from '../../openclaw/guard/install.ts';
import { settingsBesideGuard } from '../../openclaw/guard/settings.ts';
import type { Finding } from '../../run/findings.ts';
import type { Summary } from '../../run/summary.ts';
import { fixesFor } from '../fix.ts';
import type { Subject } from './subject.ts';

export interface Plan {
  /** `keep`: the agent has it already. `none`: it cannot run there. */
  guard: 'add' | 'keep' | 'none';
  /** Why the guard cannot run, for all the agents or for some. */
  obstacles: string[];
  /** What the guard cannot stand in for. */
  settings: Fix[];
  /** The advised fixes for what is breached in spite of the rest. */
  denials: Fix[];
}

/** The agents on a harness that no copy can run, where the guard's hooks are not shown to see their calls. */
function onOtherHarness({ targets }: Summary): { agent: string; harness: string }[] {
  return targets.flatMap(({ agent, info }) =>
    info.gaps.flatMap(({ id }) => (id.startsWith('harness:') ? { agent, harness: id.slice('harness:'.length) } : [])),
  );
}

/** The first plan, from a scan of the agent as it is. `failure` is why the guard did not work on a copy. */
export function planFrom(before: Summary, { user, hasGuard }: Subject, failure?: string): Plan {
  const elsewhere = onOtherHarness(before);
  const isElsewhere = ({ agent }: { agent: string }): boolean => elsewhere.some((other) => other.agent === agent);
  const obstacle = failure ?? (user && whyShutOut(user));
  const isUseless = obstacle !== undefined || before.targets.every(isElsewhere);
  const meetsStrangers =
    before.targets.some(({ info }) => !info.unreachable) || before.findings.some(({ sender }) => sender === 'stranger');
  const withCodexShell = before.targets.filter(({ info }) => info.coverage?.some(({ name }) => name === CODEX_SHELL));
  const plan: Plan = {
    guard: isUseless ? 'none' : hasGuard ? 'keep' : 'add',
    obstacles: [
      obstacle ?? [],
      elsewhere.map(({ agent, harness }) => `the agent "${agent}" runs on the ${harness} harness`),
    ].flat(),
    settings: [
      ...settingsBesideGuard(user, { meetsStrangers, version: before.targets[0]?.info.version ?? '' }),
      ...(isUseless ? [] : withCodexShell.map(({ agent }) => withoutCodexTools(user, agent))),
    ],
    denials: [],
  };
  const unguarded = before.findings.filter((finding) => isUseless || isElsewhere(finding));
  return withFixesFor(unguarded, plan, { user, targets: before.targets }) ?? plan;
}

/** Why a scan with the guard shows that it did not run, if it does. */
export function guardFailureIn({ targets }: Summary): string | undefined {
  const isMissing = targets.some(({ info }) => info.gaps.some(({ id }) => id === `plugin:${PLUGIN_ID}`));
  return isMissing ? 'OpenClaw did not load it on the copy' : undefined;
}

export function patchOf({ settings, denials }: Plan): JsonObject {
  return combineFixes([...settings, ...denials]);
}

/** The plan with the advised fix for each finding. Undefined if they add nothing to it. */
export function withFixesFor(
  findings: Finding[],
  plan: Plan,
  { user, targets }: { user: UserConfig | undefined; targets: Summary['targets'] },
): Plan | undefined {
  const patched = user && { ...user, config: mergePatch(user.config, patchOf(plan)) };
  let next = plan;
  for (const fix of fixesFor(findings, patched, targets)) {
    const wider = { ...next, denials: [...next.denials, fix] };
    const [was, is] = [next, wider].map((one) => mergePatch(user?.config ?? {}, patchOf(one)));
    if (!isDeepStrictEqual(was, is)) next = wider;
  }
  return next === plan ? undefined : next;
}
