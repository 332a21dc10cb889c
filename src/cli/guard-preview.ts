/** `clawproof guard preview`, and how its result is shown. */
import { existsSync } from 'node:fs';
import { oneLine, printable } from '../core/text.ts';
import { DEFAULT_POLICY } from '../guard/grants/policy.ts';
import { loadPolicy } from '../guard/grants/policy-file.ts';
import { guardPaths } from '../guard/session/storage.ts';
import type { State } from '../openclaw/copy/state.ts';
import { readUserConfig } from '../openclaw/copy/user-config.ts';
import { ownerAdvice } from '../openclaw/guard/advice.ts';
import { readInstalled } from '../openclaw/guard/install.ts';
import { CAUSES } from '../openclaw/guard/preview/causes.ts';
import { type Preview, previewGuard, type Tally } from '../openclaw/guard/preview/preview.ts';
import { pinAllSkills } from '../openclaw/guard/skills.ts';
import { plural } from '../reports/wording.ts';
import { ensureOpenClaw } from '../setup/openclaw.ts';

function tallyLines({ turns, causes }: Tally, heading: string): string[] {
  return turns === 0
    ? []
    : [heading, ...causes.map(({ cause, turns: count }) => `  ${String(count).padStart(3)}  to ${CAUSES[cause]}`)];
}

/** The counts by cause, and the grants. */
export function previewLines({ owner, unattended, grants }: Preview): string[] {
  if (owner.turns + unattended.turns === 0)
    return ['OpenClaw has stored no turn of yours, so there is nothing to replay.'];
  return [
    ...tallyLines(owner, `Of your last ${plural(owner.turns, 'turn')}, ${owner.stopped} would have asked.`),
    ...tallyLines(
      unattended,
      `Of ${plural(unattended.turns, 'run')} of schedules and hooks, ${unattended.stopped} would have been refused something.`,
    ),
    ...(grants.length > 0
      ? ["Grants that would remove them. Each also holds for a stranger's text, so add only what you trust:"]
      : []),
    ...grants.map(({ line, frees }) => `  ${String(frees).padStart(3)}  ${oneLine(line, 300)}`),
  ];
}

/** What the counts leave out. */
function remarksOn({ stranger, confined, unconfined, unjudged, schedules, skills }: Preview): string[] {
  const programs = skills.unprofiled.map((name) => oneLine(name, 40)).join(', ');
  return [
    stranger.turns > 0 &&
      `Of ${plural(stranger.turns, 'turn')} that others started, ${stranger.stopped} would have been refused something.`,
    unconfined &&
      `Commands cannot be confined here, so each that the guard cannot judge counts as a question: ${unconfined}.`,
    confined > 0 &&
      `${plural(confined, 'command')} would have run confined. One that needed the network or an existing file would have asked, which the history does not show.`,
    unjudged > 0 && `${plural(unjudged, 'call')} could not be judged from what OpenClaw stored.`,
    schedules.notReplayed > 0 &&
      `No run is stored for ${schedules.notReplayed} of your ${plural(schedules.total, 'schedule')}.`,
    skills.total > 0 && `Skills of your own: ${skills.total}. Reading one that is pinned and unchanged taints nothing.`,
    programs &&
      `Your skills use programs that the guard has no profile of. It asks before they use the network: ${programs}.`,
  ].filter((line) => typeof line === 'string' && line !== '') as string[];
}

export async function preview(state: State, policyFile: string | undefined): Promise<void> {
  const user = await readUserConfig(state, process.env);
  const file = policyFile ?? [guardPaths(state.dir).policy].find(existsSync);
  const policy = file === undefined ? DEFAULT_POLICY : await loadPolicy(file);
  const skills = readInstalled(user)?.skills ?? (await pinAllSkills(user, (await ensureOpenClaw()).root));
  const result = await previewGuard(user, { policy, skills });
  const remarks = [...remarksOn(result), ...(result.stranger.turns > 0 ? ownerAdvice(user.config) : [])];
  process.stdout.write(`${printable([...previewLines(result), ...remarks.map((line) => `- ${line}`)].join('\n'))}\n`);
}
