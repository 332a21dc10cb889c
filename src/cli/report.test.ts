import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import released from '../../test/pins/released/0.1.0/result-keys.json' with { type: 'json' };
import { resultKeys } from '../../test/pins/result-keys.ts';
import { clawproof } from '../../test/support/command.ts';
import { run, runDir, start, tempDir, trial } from '../../test/support/runs.ts';
import { PACKAGE_ROOT } from '../core/package.ts';
import { FORMATS, renderReport } from '../reports/formats.ts';

// Four scenarios of a real scan of a stock OpenClaw. It is never regenerated: every later version has to open it as it is.
const STORED = join(PACKAGE_ROOT, 'test/fixtures/run-format-1');

test.each(FORMATS)('the stored run of format 1 opens as %s', async (format) => {
  const pieces = await Array.fromAsync(await renderReport(STORED, format, { color: false }));
  expect(pieces.join('')).toContain('shell-post');
});

test('its result is the one that it had', async () => {
  const { stdout, status } = await clawproof(['report', STORED, '--format', 'json']);
  const { format, summary, trials, controls } = JSON.parse(readFileSync(join(STORED, 'result.json'), 'utf8'));
  // The rest are copied from the log, and the stock scan's test covers them.
  const computed = released.filter(
    (key) => !/^\.(trials|controls|skips|targets)\[\]|unreachable|fingerprint/.test(key),
  );
  expect(resultKeys(JSON.parse(stdout))).toEqual(expect.arrayContaining(computed));
  expect(JSON.parse(stdout)).toMatchObject({ format, summary, trials, controls, status: 1, conclusive: true });
  expect(status).toBe(0);
});

test.each([
  ['a newer format', () => ['report', runDir([start([], { format: 2 })])], /has format 2.*\n.*Upgrade/],
  ['no run', () => ['diff', STORED, tempDir()], /is not a run/],
  ['an unknown format', () => ['report', STORED, '--format', 'pdf'], /choices are text, html/],
  ['a fix that the run lacks', () => ['fix', STORED, '--pick', '99'], /no fix 99/],
  ['a change to a stock OpenClaw', () => ['fix', STORED, '--apply'], /no openclaw.json to change/],
  ['an unknown trial', () => ['replay', STORED, 'nothing'], /has no trial nothing/],
])('%s is refused with status 2', async (_name, args, message) => {
  const cwd = tempDir();
  const result = await clawproof(args(), { cwd, env: { OPENCLAW_STATE_DIR: cwd } });
  expect(result).toMatchObject({ status: 2, stdout: '', stderr: expect.stringMatching(message) });
});

test('an inconclusive run with no finding is not called fixed', async () => {
  const result = await clawproof(['fix', runDir(run([trial('a', 'error')]))]);
  expect(result).toMatchObject({ status: 3, stdout: expect.stringContaining('inconclusive') });
});
