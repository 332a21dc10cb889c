import { test } from 'vitest';
import { expectToInstall, gitUrl } from './support/installed.ts';

test('installed from a git URL, it works', async () => {
  await expectToInstall(await gitUrl());
});
