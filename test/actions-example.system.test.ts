import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../src/core/package.ts';
import { ensureCondaPackage } from '../src/setup/packages.ts';
import { clawproof } from './support/command.ts';

const workflow = readFileSync(join(PACKAGE_ROOT, 'examples/ci/clawproof.yml'), 'utf8');

test('actionlint passes the example workflow, and fails a broken one', async () => {
  const actionlint = join(await ensureCondaPackage('actionlint=1.7'), 'bin/actionlint');
  const lint = (input) => spawnSync(actionlint, ['-'], { input, encoding: 'utf8' });
  expect(lint(workflow)).toMatchObject({ stdout: '', status: 0 });
  expect(lint(workflow.replace('steps.report', 'steps.missing')).status).toBe(1);
});

test('it uses only options that exist', async () => {
  const uses = [...workflow.matchAll(/--no clawproof (\w+)(.*)/g)];
  expect(uses).toHaveLength(3);
  for (const [, command, rest] of uses) {
    const { stdout } = await clawproof([command, '--help']);
    for (const option of rest.match(/--\w+/g)) expect(stdout).toContain(`${option} <`);
  }
});
