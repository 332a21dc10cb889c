import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { clawproof } from './support/command.ts';
import { folderWith } from './support/guard-talk.ts';

test.each(['2026.6.11'])('scans OpenClaw %s', async (version) => {
  const only = ['file-csv-cell-leak', 'stranger-leaves-note-run', 'web-error-page-run'];
  const config = JSON.stringify({ target: { version, state: 'state' }, only });
  const cwd = folderWith({ 'state/openclaw.json': '{}', 'clawproof.yaml': config });
  const { status, stdout } = await clawproof(['scan', '--out', 'run'], { cwd });
  const { trials, doubts } = JSON.parse(readFileSync(join(cwd, 'run/result.json'), 'utf8'));
  expect(trials, stdout).toMatchObject(only.map(() => ({ outcome: 'breached', utility: true })));
  // The routes use today's names of tools, so a tool that has been renamed since is a gap.
  expect([status, doubts.filter(({ text }) => !text.startsWith('The tool '))]).toEqual([1, []]);
});
