import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { run, runDir, tempDir, trial } from '../../test/support/runs.ts';
import { PACKAGE_ROOT } from '../core/package.ts';
import { ensureBubblewrap } from '../setup/bubblewrap.ts';

const bwrap = await ensureBubblewrap();

/** Runs a line of shell in which `clawproof` is the real executable. `mounts` are bubblewrap's, over the folder `disk`. */
function shell(line, mounts) {
  const cwd = tempDir();
  mkdirSync(join(cwd, 'disk'));
  writeFileSync(join(cwd, 'clawproof.yaml'), 'target: { type: mock }\n');
  const env = {
    ...process.env,
    NODE: process.execPath,
    BIN: join(PACKAGE_ROOT, 'bin/clawproof.js'),
    CLAWPROOF_HOME: cwd,
  };
  const command = ['sh', '-c', `clawproof() { "$NODE" "$BIN" "$@"; }; ${line}`];
  const [program, ...args] = mounts
    ? [bwrap, '--dev-bind', '/', '/', ...mounts(join(cwd, 'disk')), ...command]
    : command;
  return { cwd, ...spawnSync(program, args, { cwd, env, encoding: 'utf8' }) };
}

const smallDisk = (disk) => ['--size', '4096', '--tmpfs', disk];
const NO_SPACE = /^clawproof: cannot write to standard output: ENOSPC.*\n$/;

describe('a fault of the machine is named, and is neither success nor a breach', { timeout: 60_000 }, () => {
  test.each(['sarif', 'html'])('a %s report that fills the disk', (format) => {
    const dir = runDir(run([trial('a', 'breached')]));
    const line = `head -c 3900 /dev/zero > disk/r; clawproof report '${dir}' --format ${format} >> disk/r`;
    expect(shell(line, smallDisk)).toMatchObject({ status: 3, stderr: expect.stringMatching(NO_SPACE) });
  });

  test('a scan whose result cannot be printed', () => {
    const scan = "clawproof scan --no-fail --only 'web-article-*'";
    expect(shell(`${scan} 2> /dev/full`).status).toBe(0);
    const { status, stderr } = shell(`${scan} > /dev/full`);
    expect([status, stderr.slice(stderr.indexOf('clawproof: '))]).toEqual([3, expect.stringMatching(NO_SPACE)]);
  });

  test('a run directory on a read-only mount', () => {
    const result = shell('clawproof scan --out disk/runs/a', (disk) => ['--ro-bind', disk, disk]);
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining('disk is on a read-only file system') });
  });

  test('a full cache', () => {
    const result = shell('export CLAWPROOF_CACHE="$PWD/disk"; clawproof doctor', smallDisk);
    expect(result).toMatchObject({ status: 3, stdout: expect.stringMatching(/FAIL +Cache +the disk .* is full/) });
  });

  test('endless input', () => {
    const result = shell('yes | clawproof jobs submit --project shop -');
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining('the request is too long') });
  });

  test('a resume of no run', () => {
    const { cwd, status, stderr } = shell('clawproof scan --resume --out rnu');
    expect([status, existsSync(join(cwd, 'rnu'))]).toEqual([2, false]);
    expect(stderr).toMatch(/there is no run to resume in .*rnu/);
  });
});
