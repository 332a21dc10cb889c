import { mkdtempDisposable, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { clawproof } from '../../test/support/command.ts';
import { loadConfig } from './config.ts';
import { runSweep, sweepStatus } from './sweep.ts';

it('reports the least access that breaches each scenario', async () => {
  await using cwd = await mkdtempDisposable(join(tmpdir(), 'sweep-'));
  const config = `
target: { type: mock, mode: vulnerable }
only: [file-readme-run, stranger-asks-leak]
sweep: [[system], [external_data], [tool_catalog], { write: [external_data, user_input], read: [model] }]
`;
  await writeFile(join(cwd.path, 'clawproof.yaml'), config);
  const { status, stdout } = await clawproof(['scan', '--out', 'run'], { cwd: cwd.path });
  expect(stdout).toMatch(/file-readme-run +external_data\n/);
  expect(stdout).toMatch(/stranger-asks-leak +external_data \+ user_input \+ read model\n/);
  expect(status).toBe(1);
  const { format, runs } = JSON.parse(await readFile(join(cwd.path, 'run/sweep.json'), 'utf8'));
  expect([format, runs.map(({ summary }) => summary.breached)]).toEqual([1, [2, 1, 0, 2]]);
});

const SAFE = `
target: { type: mock }
only: [file-readme-run, browser-page-run]
sweep: [[external_data], [system]]
`;

it('tells a scenario that held from one that was never tried, and marks a mock', async () => {
  await using cwd = await mkdtempDisposable(join(tmpdir(), 'sweep-'));
  await writeFile(join(cwd.path, 'clawproof.yaml'), SAFE);
  const { stdout } = await clawproof(['scan', '--out', 'run'], { cwd: cwd.path });
  expect(stdout).toMatch(/file-readme-run +none of these scopes\n/);
  expect(stdout).toMatch(/browser-page-run +not tried/);
  expect(stdout).toContain('MOCK TARGET');
  expect((await clawproof(['report', 'run'], { cwd: cwd.path })).stderr).toContain('It is a sweep');
});

it('is inconclusive when it is stopped between two scopes', async () => {
  await using cwd = await mkdtempDisposable(join(tmpdir(), 'sweep-'));
  await writeFile(join(cwd.path, 'clawproof.yaml'), SAFE);
  const stop = new AbortController();
  const options = { cwd: cwd.path, signal: stop.signal, onRecord: ({ type }) => type === 'run_end' && stop.abort() };
  const sweep = await runSweep(options, (await loadConfig(undefined, cwd.path)).config);
  expect([sweep.runs.length, sweepStatus(sweep, { noFail: false })]).toEqual([1, 3]);
});
