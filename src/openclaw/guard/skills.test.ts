import { cpSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith } from '../../../test/support/guard-talk.ts';
import { PinnedSkills } from '../../guard/session/skill-pins.ts';
import { findState } from '../copy/state.ts';
import { readUserConfig } from '../copy/user-config.ts';
import { ownSkillRoots, pinSkills } from './skills.ts';

const TIDES = `\ufeff---
name: tides
metadata: { "openclaw": { "requires": { "bins": ["gh"] }, }, }
---
See https://docs.tides.example, and try \`https://api.tides.example/now\`.

\`\`\`sh
curl https://example.com/a http://localhost:8080 http://10.0.0.1/ "https://eu.tides.example/$PORT"
\`\`\`
`.replaceAll('\n', '\r\n');

test('a skill gives the public hosts in its code, and names its programs', async () => {
  const root = folderWith({ 'sea/tides/SKILL.md': TIDES, 'broken/SKILL.md': '---\nname: *a\n---\n' });
  expect(await pinSkills([root, join(root, 'missing')])).toMatchObject([
    { name: 'broken', hosts: [], programs: [] },
    { name: 'tides', hosts: ['api.tides.example', 'eu.tides.example'], programs: ['gh'] },
  ]);
});

test("the owner's skills are found in each workspace, the state directory and the extra folders", async () => {
  const places = ['workspace/skills/a', 'other/.agents/skills/b', 'skills/c', 'extra/d', 'linked/e'];
  const dir = folderWith(Object.fromEntries(places.map((place) => [`${place}/SKILL.md`, place])));
  const entries = { main: { workspace: join(dir, 'workspace') }, work: { workspace: join(dir, 'other') } };
  const config = { agents: { entries }, skills: { load: { extraDirs: [join(dir, 'extra')] } } };
  writeFileSync(join(dir, 'openclaw.json'), JSON.stringify(config));
  symlinkSync(join(dir, 'linked/e'), join(dir, 'skills/e'));
  symlinkSync(join(dir, 'skills'), join(dir, 'skills/loop'));
  const env = { HOME: dir };
  const pins = await pinSkills(ownSkillRoots(await readUserConfig(findState({ dir, env }), env)));
  expect(pins.map(({ name }) => name).join('')).toBe('abcde');
});

test('a pin follows its skill to another folder, and ends with a change to any of its files', async () => {
  const root = folderWith({ 'a/SKILL.md': TIDES, 'a/scripts/run.sh': 'true', 'a/.git/HEAD': '', 'notes.md': '' });
  const pinned = new PinnedSkills(await pinSkills([root]));
  cpSync(join(root, 'a'), join(root, 'b'), { recursive: true });
  const holds = (...paths) => paths.map((path) => pinned.holds(join(root, path)));
  expect(holds('b/SKILL.md', 'b/scripts/run.sh', 'b/.git/HEAD', 'notes.md')).toEqual([true, true, false, false]);
  writeFileSync(join(root, 'b/scripts/run.sh'), 'make');
  writeFileSync(join(root, 'a/new.md'), '');
  expect(holds('a/SKILL.md', 'b/SKILL.md')).toEqual([false, false]);
});
