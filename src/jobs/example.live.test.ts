import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { PACKAGE_ROOT } from '../core/package.ts';

const run = promisify(execFile);

test('the example takes the real opencode from a request to a tested branch, with one correction', async () => {
  const home = await mkdtemp(join(tmpdir(), 'clawproof-example-'));
  onTestFinished(() => rm(home, { recursive: true }));
  const { stdout } = await run(process.execPath, [join(PACKAGE_ROOT, 'examples/jobs/run.js'), home]);
  expect(stdout).toMatch(/^state +succeeded$[^]*^corrections +1$[^]*^tests +passed$/m);
  const [branch] = /clawproof\/[0-9a-f]{16}/.exec(stdout);
  const routes = await run('git', ['show', `${branch}:src/routes.js`], { cwd: join(home, 'shop') });
  expect(routes.stdout).toContain("'/health': () => answer(200, { status: 'ok' })");
});
