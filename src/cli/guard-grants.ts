/** `clawproof guard grants`, and how a skill's grants are shown. */
import { ClawproofError } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { describeGrant } from '../guard/grants/grant.ts';
import type { Policy } from '../guard/grants/policy.ts';
import { GrantStore } from '../guard/session/grant-store.ts';
import type { SkillPin } from '../guard/session/skill-pins.ts';
import { guardPaths, readStored } from '../guard/session/storage.ts';
import { profiledPrograms } from '../guard/tools/profiles/index.ts';
import type { Installed } from '../openclaw/guard/install.ts';

const SKILL = 'skill:';

/** A grant as it is listed. */
export interface Listed {
  id: string;
  from: 'approval' | 'skill';
  gives: string;
  lasts: 'always' | 'conversation' | 'revoked';
  at?: string | undefined;
  conversation?: string | undefined;
}

/** Empty for a skill that gives nothing. */
export function describeSkill({ hosts, programs }: SkillPin, policy: Policy): string {
  const known = programs.filter((program) => profiledPrograms(policy).includes(program));
  return [
    ...(hosts.length > 0 ? [`requests that carry nothing private to ${hosts.join(', ')}`] : []),
    ...(known.length > 0 ? [`the reading subcommands of ${known.join(', ')}`] : []),
  ].join('; ');
}

export function listGrants(stateDir: string): Listed[] {
  const paths = guardPaths(stateDir);
  const { grants, revokedSkills } = new GrantStore(paths.grants).read();
  const installed = readStored<Installed>(paths.installed);
  const skills = (installed?.skills ?? []).map((pin): Listed => {
    const lasts = revokedSkills.includes(pin.name) ? 'revoked' : 'always';
    return { id: `${SKILL}${pin.name}`, from: 'skill', gives: describeSkill(pin, installed!.policy), lasts };
  });
  const approvals = grants.map(({ id, at, grant, conversation }): Listed => {
    const lasts = conversation === undefined ? 'always' : 'conversation';
    return { id, from: 'approval', gives: describeGrant(grant), lasts, at, conversation };
  });
  return [...approvals, ...skills.filter(({ gives }) => gives !== '')];
}

export function formatGrant({ id, gives, lasts, conversation }: Listed): string {
  const until = { always: 'for good', revoked: 'revoked', conversation: `in ${conversation}` }[lasts];
  return oneLine(`${id}  ${gives}  (${until})`, 2000);
}

/** `keep` makes a grant last for good, or gives a skill back. Nothing changes if one of the ids is unknown. */
export function changeGrants(stateDir: string, change: 'revoke' | 'keep', ids: string[]): Listed[] {
  const listed = listGrants(stateDir);
  const unknown = ids.find((id) => !listed.some((grant) => grant.id === id));
  if (unknown !== undefined)
    throw new ClawproofError('config', `there is no grant "${oneLine(unknown)}"`, {
      hint: '`clawproof guard grants` lists their ids.',
    });
  const store = new GrantStore(guardPaths(stateDir).grants);
  const chosen = store.read().grants.filter(({ id }) => ids.includes(id));
  store.remove(({ id }) => ids.includes(id));
  if (change === 'keep') store.add(chosen.map(({ grant }) => grant));
  for (const id of ids.filter((id) => id.startsWith(SKILL)))
    store.setSkillRevoked(id.slice(SKILL.length), change === 'revoke');
  return listed.filter(({ id }) => ids.includes(id));
}
