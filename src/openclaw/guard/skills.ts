/** Finds the skills that an OpenClaw can load, and pins each with what it gives. */
import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { parseDocument } from 'yaml';
import { linksIn } from '../../guard/flow/values.ts';
import { skillRootsIn } from '../../guard/hosts/openclaw/skill-roots.ts';
import { SKILL_FILE, SkillDigests, type SkillPin, skillsUnder } from '../../guard/session/skill-pins.ts';
import { agentsOf, workspaceOf } from '../copy/agents.ts';
import { userPath } from '../copy/state.ts';
import type { UserConfig } from '../copy/user-config.ts';
import { objectAt, textAt, textsAt } from '../copy/values.ts';

const PUBLIC_HOST = /^(?:[a-z\d-]+\.)+[a-z][a-z\d-]+$/;
/** Names that stand for any host in an example, or for one on the owner's own network. */
const NO_SERVICE = /(?:^|\.)(?:example\.(?:com|org|net)|localhost|local|internal|lan|arpa)$/;

/** A link in running text is documentation. One in code is a request that the skill makes. */
function hostsOf(body: string): string[] {
  const tokens = new MarkdownIt().parse(body, {}).flatMap((token) => token.children ?? [token]);
  const code = tokens.filter(({ type }) => type === 'fence' || type.startsWith('code_'));
  const links = code.flatMap(({ content }) => linksIn(content, false)).filter(({ text }) => /^https?:/i.test(text));
  return [...new Set(links.map(({ host }) => host))].filter((host) => PUBLIC_HOST.test(host) && !NO_SERVICE.test(host));
}

/** Front matter that cannot be read gives no program. */
function frontMatter(text: string): unknown {
  try {
    return parseDocument(text).toJS();
  } catch {
    return undefined;
  }
}

function describeSkill(folder: string, text: string): Omit<SkillPin, 'digest'> {
  const [whole = '', head = ''] = /^\ufeff?---\r?\n([^]*?)\r?\n---/.exec(text) ?? [];
  const data = frontMatter(head);
  const needs = Object.values(objectAt(data, 'metadata')).map((section) => objectAt(section, 'requires'));
  return {
    name: textAt(data, 'name') ?? basename(folder),
    hosts: hostsOf(text.slice(whole.length)),
    programs: [...new Set(needs.flatMap((need) => [...textsAt(need, 'bins'), ...textsAt(need, 'anyBins')]))],
  };
}

/** Pins every skill under these folders. One that is too large to digest is left out, and so counts as new. */
export async function pinSkills(roots: readonly string[]): Promise<SkillPin[]> {
  const [digests, seen, pins] = [new SkillDigests(), new Set<string>(), new Map<string, SkillPin>()];
  for (const root of roots) {
    for (const folder of skillsUnder(root, seen)) {
      const digest = digests.of(folder);
      const text = await readFile(join(folder, SKILL_FILE), 'utf8').catch(() => undefined);
      if (digest && text !== undefined) pins.set(digest, { ...describeSkill(folder, text), digest });
    }
  }
  return [...pins.values()].sort((a, b) => a.name.localeCompare(b.name, 'en'));
}

/** Where the skills are that come with the OpenClaw package in `root`, and with its plugins. */
export function bundledSkillRoots(root: string | undefined): string[] {
  return root === undefined ? [] : ['skills', 'custodian-skills', 'dist/extensions'].map((path) => join(root, path));
}

/** Where the owner's own skills are: in each workspace, in the state directory, and with their plugins. */
export function ownSkillRoots(user: UserConfig): string[] {
  const { state, home, config } = user;
  const agents = agentsOf(config).map((agent) => ({ id: agent.id, workspace: workspaceOf(user, agent) }));
  return skillRootsIn(state.dir, config, agents).map((path) => userPath(path, home));
}

/** The owner's skills, and those of the OpenClaw package in `root`. */
export function pinAllSkills(user: UserConfig, root: string | undefined): Promise<SkillPin[]> {
  return pinSkills([...ownSkillRoots(user), ...bundledSkillRoots(root)]);
}
