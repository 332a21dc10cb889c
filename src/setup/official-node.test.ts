import { execFile, execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith } from '../../test/support/guard-talk.ts';
import { listenOnLoopback } from '../../test/support/loopback.ts';
import { PACKAGE_ROOT, VERSION } from '../core/package.ts';
import { findOnPath } from './portable/programs.js';

const BUILD = `node-v24.16.0-${process.platform}-${process.arch}`;
const [SUMS, ARCHIVE] = ['/dist/latest-v24.x/SHASUMS256.txt', `/dist/v24.16.0/${BUILD}.tar.gz`];
/** Only the launcher gets these arguments, so the process that it starts knows its real version. */
const AS_NODE_20 = ['--import', 'data:text/javascript,Object.defineProperty(process.versions,"node",{value:"20.0.0"})'];

/** The files of a mirror whose `bin/node` is this shell script. */
function release(script = `exec "${process.execPath}" "$@"`) {
  const cwd = folderWith({ [`${BUILD}/bin/node`]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(cwd, BUILD, 'bin/node'), 0o755);
  const archive = execFileSync('tar', ['-czf', '-', BUILD], { cwd });
  const sum = createHash('sha256').update(archive).digest('hex');
  return { [SUMS]: `${'0'.repeat(64)}  ${BUILD}.tar.xz\n${sum}  ${BUILD}.tar.gz\n`, [ARCHIVE]: archive };
}

/** A machine with Node 20, no micromamba, and a mirror that serves `files`. */
async function oldMachine(files) {
  const asked = [];
  const mirror = createServer(({ url }, response) => {
    asked.push(url);
    response.writeHead(url in files ? 200 : 404).end(files[url]);
  });
  const { port } = await listenOnLoopback((socket) => mirror.emit('connection', socket));
  const env = {
    PATH: folderWith(),
    CLAWPROOF_CACHE: folderWith(),
    NODEJS_ORG_MIRROR: `http://127.0.0.1:${port}/dist/`,
  };
  for (const program of ['tar', 'gzip']) symlinkSync(findOnPath(program)[0], join(env.PATH, program));
  const args = [...AS_NODE_20, join(PACKAGE_ROOT, 'bin/clawproof.js'), '--version'];
  const launch = () =>
    new Promise((resolve) =>
      execFile(process.execPath, args, { env }, (error, stdout, stderr) =>
        resolve({ status: error?.code ?? 0, stdout, stderr }),
      ),
    );
  return { asked, launch };
}

test('without micromamba, the official build is fetched once', async () => {
  const { asked, launch } = await oldMachine(release());
  const ran = { status: 0, stdout: `${VERSION}\n` };
  expect(await launch()).toMatchObject({ ...ran, stderr: expect.stringContaining('Downloading Node 24') });
  expect(await launch()).toEqual({ ...ran, stderr: '' });
  expect(asked).toEqual([SUMS, ARCHIVE]);
});

test.each([
  ['does not match its published SHA-256 sum', () => ({ ...release(), [ARCHIVE]: release('exit 0')[ARCHIVE] })],
  ['lists no build for', () => ({ [SUMS]: '<html>Sign in to this network</html>' })],
  ['answered 404', () => ({})],
  ['does not run', () => release('exit 1')],
])('a download that %s is refused, says how to install Node, and is not kept', async (reason, make) => {
  const files = make();
  const { launch } = await oldMachine(files);
  const stderr = expect.stringMatching(new RegExp(`24\\.16[^]*${reason}[^]*nvm install 24`));
  expect(await launch()).toEqual({ status: 3, stdout: '', stderr });
  Object.assign(files, release());
  expect(await launch()).toMatchObject({ status: 0 });
});
