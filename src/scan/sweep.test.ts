import { mkdtempDisposable, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { clawproof } from '../../test/support/command.ts';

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
