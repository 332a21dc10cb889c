/** The skills that a system prompt offers, held against their pins. */
import { readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { parseJson, valueAt } from '../../../core/json.ts';
import { type PinnedSkills, type SkillPin, skillsUnder } from '../../session/skill-pins.ts';
import { expandHome } from '../../tools/files.ts';
import { skillRootsIn } from './skill-roots.ts';
import { configOf, type State } from './state.ts';

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

function foldersIn(systemPrompt: string): string[] {
  return Array.from(systemPrompt.matchAll(/^ {4}<location>([^<\n]*)<\/location>$/gm), ([, location = '']) =>
    dirname(expandHome(location.replace(/&(amp|lt|gt|quot|apos);/g, (_, name: string) => ENTITIES[name]!))),
  );
}

function attempt<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}

/** The package of the OpenClaw that is running. Its script is at its top, or in `dist`. */
function openClawRoot(): string | undefined {
  const folder = attempt(() => dirname(realpathSync(process.argv[1]!)));
  const nameOf = (root: string): unknown =>
    valueAt(parseJson(readFileSync(join(root, 'package.json'), 'utf8')), 'name');
  return folder && [folder, dirname(folder)].find((root) => attempt(() => nameOf(root)) === 'openclaw');
}

/**
 * Names the skills that are new or changed. It leaves out those of OpenClaw's own package, which an update changes: their
 * descriptions are as much its own as the rest of the prompt.
 */
function unpinnedAmong(folders: string[], pinned: PinnedSkills): string[] {
  const others = folders.filter((folder) => !pinned.pinOf(folder));
  const root = others.length > 0 ? openClawRoot() : undefined;
  return others.filter((folder) => !root || !folder.startsWith(join(root, sep))).map((folder) => basename(folder));
}

/** The skills whose descriptions the model has read in its system prompt. */
export function skillsOffered(systemPrompt: string, pinned: PinnedSkills): { pins: SkillPin[]; unpinned: string[] } {
  const offered = foldersIn(systemPrompt).map((folder) => attempt(() => realpathSync(folder)) ?? folder);
  return { pins: offered.flatMap((folder) => pinned.pinOf(folder) ?? []), unpinned: unpinnedAmong(offered, pinned) };
}

/** The names of an agent's skills that are new or changed, wherever OpenClaw would load them from. */
export function unpinnedOnDisk(agent: { id: string; workspace: string | undefined }, state: State): string[] {
  const roots = skillRootsIn(state.api.runtime.state.resolveStateDir(), configOf(state), [agent]);
  const folders = roots.flatMap((root) => skillsUnder(expandHome(root)));
  return unpinnedAmong(folders, state.sessions.pinned);
}
