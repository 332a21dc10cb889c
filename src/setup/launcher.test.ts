import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { processesNaming } from '../../test/support/processes.ts';
import { tempDir } from '../../test/support/runs.ts';
import { PACKAGE_ROOT, VERSION } from '../core/package.ts';
import { isAcceptedNode } from './portable/node.js';

const BIN = join(PACKAGE_ROOT, 'bin/clawproof.js');
/** Only the launcher gets these arguments, so the process that it starts knows its real version. */
const AS_NODE_20 = ['--import', 'data:text/javascript,Object.defineProperty(process.versions,"node",{value:"20.0.0"})'];
const node = (args, env = process.env) => spawnSync(process.execPath, args, { env, encoding: 'utf8' });

/** Starts a script under the launcher, in a process group of its own, as a shell would. */
async function launched(body) {
  const script = join(tempDir(), 'script.mjs');
  const relaunch = JSON.stringify(join(import.meta.dirname, 'portable/relaunch.js'));
  writeFileSync(
    script,
    `await (await import(${relaunch})).useAcceptedNode(); ${body}; console.error(); setTimeout(() => {}, 60_000);`,
  );
  const env = { PATH: dirname(process.execPath) };
  const launcher = spawn(process.execPath, [...AS_NODE_20, script], { env, detached: true });
  await once(launcher.stderr, 'data');
  expect(processesNaming(script)).toHaveLength(2);
  return { launcher, script, ended: Promise.all([text(launcher.stdout), once(launcher, 'exit')]) };
}

test("accepts OpenClaw's range of Node", () => {
  const versions = ['20.20.2', '24.15.9', '24.16.0', '25.9.0', '26.0.1', '26.1.0', '28.0.0', ''];
  expect(versions.filter(isAcceptedNode)).toEqual(['24.16.0', '26.1.0', '28.0.0']);
});

test('passes arguments, output and exit status through', () => {
  expect(node([...AS_NODE_20, BIN, '--version'])).toMatchObject({ status: 0, stdout: `${VERSION}\n` });
  expect(node([...AS_NODE_20, BIN, 'no such é'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('no such é'),
  });
});

test.each([
  ['to the launcher alone', 1],
  ['to the whole group, as Ctrl-C is,', -1],
])('SIGINT sent %s is heard once', async (_name, sign) => {
  const { launcher, ended } = await launched(
    `process.on('SIGINT', () => { console.log('heard'); setTimeout(() => process.exit(130), 1500); })`,
  );
  process.kill(sign * Number(launcher.pid), 'SIGINT');
  expect(await ended).toEqual(['heard\n', [130, null]]);
});

test.each(['SIGTERM', 'SIGKILL'])('%s ends both processes', async (signal) => {
  const { launcher, script, ended } = await launched('');
  launcher.kill(signal);
  expect(await ended).toEqual(['', [null, signal]]);
  await expect.poll(() => processesNaming(script), { timeout: 30_000 }).toEqual([]);
});

test('the check on imports refuses one that points up, however it is written', () => {
  const source = tempDir();
  const files = {
    'core/up.ts': "import {\n  a,\n} from '../scan/a.ts';",
    'guard/lazy.ts': "const a = await import('../cli/a.ts');",
    'sandbox/inside/out.ts': "import { z } from 'zod';",
    'scan/down.ts': "export { a } from '../core/a.ts';",
  };
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(source, name)), { recursive: true });
    writeFileSync(join(source, name), content);
  }
  const { status, stderr } = node([join(PACKAGE_ROOT, 'scripts/check-imports.ts'), source]);
  expect(status).toBe(1);
  expect(stderr.match(/(?<=^src\/)\S+/gm)?.sort()).toEqual(Object.keys(files).slice(0, 3));
});
