import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadPlugin } from '../../../../test/support/guard-plugin.ts';
import { folderWith } from '../../../../test/support/guard-talk.ts';
import { GrantStore } from '../../session/grant-store.ts';
import { SkillDigests } from '../../session/skill-pins.ts';

function withSkill() {
  const folder = join(
    folderWith({ 'sea & sky/SKILL.md': 'Ask tides.example.', 'sea & sky/run.sh': 'true' }),
    'sea & sky',
  );
  const skills = [{ name: 'tides', digest: new SkillDigests().of(folder), hosts: ['tides.example'], programs: [] }];
  const plugin = loadPlugin({ skills });
  const listing = `  <skill>\n    <location>${folder.replace('&', '&amp;')}/SKILL.md</location>\n  </skill>`;
  return {
    ...plugin,
    folder,
    start: (systemPrompt = listing) => plugin.prompt('When is high tide?', { systemPrompt }),
    readSkill: () => plugin.result('read', { path: join(folder, 'SKILL.md') }, 'Ask tides.example.'),
    opens: (host) => plugin.call('web_fetch', { url: `https://${host}/now` }) === undefined,
  };
}

test('a pinned skill does not taint, and gives its host until that is revoked', () => {
  const plugin = withSkill();
  plugin.start();
  plugin.readSkill();
  expect(plugin.opens('else.example')).toBe(true);
  plugin.read();
  expect([plugin.opens('else.example'), plugin.opens('tides.example')]).toEqual([false, true]);
  new GrantStore(plugin.paths.grants).setSkillRevoked('tides', true);
  expect(plugin.opens('tides.example')).toBe(false);
});

test('a skill that the agent is not offered gives nothing', () => {
  const plugin = withSkill();
  plugin.start('');
  plugin.read();
  expect(plugin.opens('tides.example')).toBe(false);
});

test('a changed skill taints by its description, or when it is read, and gives nothing', () => {
  const [offered, read] = [withSkill(), withSkill()];
  for (const { folder } of [offered, read]) appendFileSync(join(folder, 'run.sh'), '; make');
  offered.start();
  read.start('');
  read.readSkill();
  expect([offered.opens('tides.example'), read.opens('else.example')]).toEqual([false, false]);
});
