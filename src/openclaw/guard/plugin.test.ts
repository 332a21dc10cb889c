import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith } from '../../../test/support/guard-talk.ts';
import { findSecrets } from '../../core/secrets.ts';
import { buildGuardPlugin } from './plugin.ts';

test('nothing in the plugin passes for a credential, which a scan would take out of its copy', async () => {
  const directory = folderWith();
  const skills = [{ name: 'weather', digest: '3fa9'.repeat(16), hosts: ['wttr.in'], programs: ['curl'] }];
  await buildGuardPlugin({ directory, skills });
  expect(await findSecrets(readFileSync(join(directory, 'index.js'), 'utf8'), { code: true })).toEqual([]);
});
