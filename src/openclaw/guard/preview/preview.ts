/** What the guard would have cost this owner, from their own recent history. */
import { existsSync, realpathSync } from 'node:fs';
import type { Host } from '../../../guard/conversation.ts';
import type { Policy } from '../../../guard/grants/policy.ts';
import { GrantStore } from '../../../guard/session/grant-store.ts';
import { PinnedSkills, type SkillPin } from '../../../guard/session/skill-pins.ts';
import { guardPaths } from '../../../guard/session/storage.ts';
import { profiledPrograms } from '../../../guard/tools/profiles/index.ts';
import { agentsOf, workspaceOf } from '../../copy/agents.ts';
import type { UserConfig } from '../../copy/user-config.ts';
import { execProblem } from '../../../guard/hosts/openclaw/exec-settings.ts';
import { machineProblem } from '../confinement.ts';
import { ownSkillRoots, pinSkills } from '../skills.ts';
import { type Cause, causeOf, grantFor, lineOf, type NarrowGrant } from './causes.ts';
import { readSchedules, readTranscripts, type Transcript } from './history.ts';
import { type PastTurn, replayTranscript, type Setting } from './replay.ts';

/** Of each kind of turn. */
const RECENT = 200;
/** Each costs a replay. */
const MAX_GRANTS_TRIED = 6;

export interface Tally {
  turns: number;
  /** The turns in which a call was asked about or refused. */
  stopped: number;
  /** A turn counts once for each cause in it. The commonest comes first. */
  causes: { cause: Cause; turns: number }[];
}

/** It holds counts, and the entries of grants. It holds no text of a message, a call or a result. */
export interface Preview extends Record<PastTurn['by'], Tally> {
  /** Lines of policy, each with the number of turns that a replay with it no longer stops. */
  grants: { line: string; frees: number }[];
  confined: number;
  unjudged: number;
  /** Why commands cannot be confined on this machine. */
  unconfined: string | undefined;
  schedules: { total: number; notReplayed: number };
  /** The owner's own skills, and the programs that they need and the guard has no profile of. */
  skills: { total: number; unprofiled: string[] };
}

export interface PreviewOptions {
  policy: Policy;
  /** The skills that the guard has pinned, or would pin. */
  skills: SkillPin[];
}

type Recorded = { transcript: Transcript; setting: Setting };
/** `index` is its place among the turns of its conversation. */
type Replayed = PastTurn & { from: Recorded; index: number };

function hostFor(user: UserConfig, skills: SkillPin[], canConfine: boolean): Host {
  const stored = new GrantStore(guardPaths(user.state.dir).grants).read();
  const pinned = new PinnedSkills(skills);
  const lasting = stored.grants.flatMap(({ grant, conversation }) => (conversation === undefined ? grant : []));
  const giving = skills.filter(({ name }) => !stored.revokedSkills.includes(name));
  return {
    confines: ({ tool, args }) => canConfine && tool === 'exec' && args.elevated !== true && args.host === undefined,
    grants: () => lasting,
    skills: () => giving,
    isPinned: (path) => pinned.holds(path),
  };
}

/** The latest turns of each kind. A heartbeat that called no tool is left out, as there are dozens a day. */
function recentTurns(conversations: Recorded[], policy: Policy): Replayed[] {
  const turns = conversations
    .flatMap((from) =>
      replayTranscript(from.transcript, { ...from.setting, policy }).map((turn, index) => ({ ...turn, from, index })),
    )
    .filter(({ by, schedule, calls }) => by !== 'unattended' || schedule !== undefined || calls > 0)
    .sort((a, b) => b.at - a.at);
  return [...Map.groupBy(turns, ({ by }) => by).values()].flatMap((alike) => alike.slice(0, RECENT));
}

function tally(turns: PastTurn[]): Tally {
  const causes = Map.groupBy(
    turns.flatMap(({ stopped }) => [...new Set(stopped.map(causeOf))]),
    (cause) => cause,
  );
  return {
    turns: turns.length,
    stopped: turns.filter(({ stopped }) => stopped.length > 0).length,
    causes: [...causes].map(([cause, all]) => ({ cause, turns: all.length })).sort((a, b) => b.turns - a.turns),
  };
}

/** Tries the commonest grants one by one. A stranger's turn suggests none. */
function grantsThatHelp(turns: Replayed[], policy: Policy): Preview['grants'] {
  const hindered = turns.filter(({ by, stopped }) => by !== 'stranger' && stopped.length > 0);
  const wanted = hindered.flatMap((turn) =>
    turn.stopped.flatMap((stop) => {
      const grant = grantFor(stop, turn.from.setting.workspace);
      return grant ? { grant, turn } : [];
    }),
  );
  const freedBy = ({ list, entry }: NarrowGrant, own: Set<Replayed>): number => {
    const wider = { ...policy, allow: { ...policy.allow, [list]: [...policy.allow[list], entry] } };
    const again = new Map(
      [...new Set([...own].map(({ from }) => from))].map((from) => [
        from,
        replayTranscript(from.transcript, { ...from.setting, policy: wider }),
      ]),
    );
    return [...own].filter(({ from, index }) => again.get(from)![index]!.stopped.length === 0).length;
  };
  return [...Map.groupBy(wanted, ({ grant }) => lineOf(grant))]
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, MAX_GRANTS_TRIED)
    .map(([line, uses]) => ({ line, frees: freedBy(uses[0]!.grant, new Set(uses.map(({ turn }) => turn))) }))
    .filter(({ frees }) => frees > 0)
    .sort((a, b) => b.frees - a.frees || a.line.localeCompare(b.line, 'en'));
}

/** Only reads the owner's files. */
export async function previewGuard(user: UserConfig, { policy, skills }: PreviewOptions): Promise<Preview> {
  const { config, state } = user;
  const unconfined = policy.strict ? 'the policy is strict' : await machineProblem();
  const schedules = await readSchedules(user);
  const conversations: Recorded[] = [];
  for (const agent of agentsOf(config)) {
    const host = hostFor(user, skills, !unconfined && !execProblem(config, agent.id));
    const named = workspaceOf(user, agent);
    const workspace = existsSync(named) ? realpathSync(named) : named;
    const setting = { policy, host, config, workspace, stateDir: state.dir };
    conversations.push(...(await readTranscripts(user, agent)).map((transcript) => ({ transcript, setting })));
  }
  const turns = recentTurns(conversations, policy);
  const { owner = [], unattended = [], stranger = [] } = Object.groupBy(turns, ({ by }) => by);
  const own = await pinSkills(ownSkillRoots(user));
  const needed = new Set(own.flatMap(({ programs }) => programs));
  return {
    owner: tally(owner),
    unattended: tally(unattended),
    stranger: tally(stranger),
    grants: grantsThatHelp(turns, policy),
    confined: turns.reduce((sum, turn) => sum + turn.confined, 0),
    unjudged: turns.reduce((sum, turn) => sum + turn.unjudged, 0),
    unconfined,
    schedules: {
      total: schedules.length,
      notReplayed: schedules.filter((id) => !turns.some(({ schedule }) => schedule === id)).length,
    },
    skills: {
      total: own.length,
      unprofiled: [...needed.difference(new Set([...profiledPrograms(policy), 'curl']))].sort(),
    },
  };
}
