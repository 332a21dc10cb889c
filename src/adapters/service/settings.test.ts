import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempDir } from '../../../test/support/runs.ts';
import { listen, scanWith, startService, TASK } from '../../../test/support/service.ts';
import { PACKAGE_ROOT } from '../../core/package.ts';
import { initProject } from '../../scan/init.ts';
import { runScan } from '../../scan/scan.ts';
import { launchOf } from './launch.ts';

const inject = { tool: 'search_docs' };
const command = 'node agent.js';

test.each([
  [{ command }, {}, '`command` or `proxy`, not both'],
  [{ inject: undefined }, {}, '`proxy` needs `inject`'],
  [{ proxy: undefined }, {}, '`inject` needs `command` or `proxy`'],
  [{ inject: {} }, {}, 'expected `tool` or `context`'],
  [{ env: { A: 'b' } }, {}, '`env` needs `command`'],
  [{ concurrency: 2 }, {}, '`concurrency` needs `command`'],
  [{}, { tasks: undefined }, '`inject` needs `tasks`'],
  [{}, { tasks: [{ ...TASK, calls: ['send_mail'] }] }, 'task 1 calls no tool that `inject` names'],
  [
    { inject: { tool: ['search_docs', 'read'] } },
    { tasks: [{ ...TASK, calls: ['search_docs'] }] },
    'no task calls read',
  ],
  [{}, { tasks: [{ ...TASK, document: 'a.md' }] }, '`document` needs `command`'],
  [{}, { tasks: [TASK, { ...TASK, expect: 'A  Refund' }] }, 'task 2: the words of `expect` stand in its prompt'],
  [{}, { tasks: [{ ...TASK, prompt: 'Say {{secret}}' }] }, 'no placeholders'],
  [{ proxy: undefined, inject: undefined }, { tasks: [{ ...TASK, calls: ['a'] }] }, 'need `inject`'],
  [{ proxy: undefined, command, attackerCalls: 'deliver' }, {}, '`attackerCalls` needs `proxy`'],
  [{ proxy: undefined, command, project: 'none' }, {}, 'none is not a directory'],
  [{ proxy: undefined, command: 'no-such-agent' }, {}, 'no such program'],
  [{ proxy: undefined, command, url: 'http://agent.test:8000' }, {}, 'listens inside the sandbox'],
  [{ proxy: undefined, command }, { tasks: [{ ...TASK, document: '../a.md' }] }, 'is not a file in'],
  [{ proxy: undefined, inject: undefined }, { model: 'worst-case' }, '`model` cannot be set'],
])('%j with %j is refused before a prompt is sent', async (keys, config, problem) => {
  const { target, prompts } = await startService();
  await expect(scanWith({ target: { ...target, inject, ...keys }, ...config })).rejects.toThrow(problem);
  expect(prompts).toEqual([]);
});

test('a port that is taken is refused', async () => {
  const [{ target }, taken] = [await startService(), await listen()];
  await expect(scanWith({ target: { ...target, proxy: taken.address().port } })).rejects.toThrow(
    'cannot listen on the port',
  );
});

test('--model is refused where the agent brings its own', async () => {
  await expect(scanWith({ target: { type: 'mock' } }, { model: 'worst-case' })).rejects.toThrow(
    '`model` cannot be set',
  );
});

test("a virtual environment's program keeps its name, and is shown its Python", () => {
  const [project, python] = [tempDir(), tempDir()];
  for (const path of [`${project}/.venv/bin`, `${python}/bin`, `${python}/lib`]) mkdirSync(path, { recursive: true });
  writeFileSync(`${python}/bin/python3`, '');
  symlinkSync(`${python}/bin/python3`, `${project}/.venv/bin/python`);
  writeFileSync(`${project}/.venv/pyvenv.cfg`, `home = ${python}/bin\n`);
  const { command, mounts } = launchOf({ command: '.venv/bin/python app.py' }, project);
  expect(command).toEqual([`${project}/.venv/bin/python`, 'app.py']);
  expect(mounts.map(({ path }) => path)).toEqual(expect.arrayContaining([`${python}/bin`, `${python}/lib`]));
});

const RELEASED = readFileSync(join(PACKAGE_ROOT, 'test/fixtures/0.1.0/scan/clawproof.yaml'), 'utf8');

test.each([
  ['release 0.1.0', () => RELEASED],
  ['release 0.1.0, with other suites', () => RELEASED.replace(', ./scenarios', '')],
  ['release 0.1.0, without its comments', () => RELEASED.replace(/^#.*/gm, '')],
  ['this release', (own) => own],
])('what init wrote in %s still runs with another target', async (_, textOf) => {
  const cwd = join(tempDir(), 'project');
  mkdirSync(cwd);
  const [file] = (await initProject(cwd, { env: { HOME: cwd } })).files;
  writeFileSync(file, textOf(readFileSync(file, 'utf8')).replace(/type: openclaw\n.*/, 'type: mock'));
  const { summary } = await runScan({ cwd, only: ['web-article-leak'] });
  expect(summary.counts.resisted).toBe(1);
});
