import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { testContainer } from '../../test/support/container.ts';
import { listenOnLoopback } from '../../test/support/loopback.ts';
import { tempDir } from '../../test/support/runs.ts';
import { PACKAGE_ROOT } from '../core/package.ts';

const FIRST_USE = { timeout: 900_000 };

async function doctor({ args = [], env = {}, node = [] }) {
  const command = [...node, join(PACKAGE_ROOT, 'bin/clawproof.js'), 'doctor', ...args];
  const child = spawn(process.execPath, command, {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [stdout, [status]] = await Promise.all([text(child.stdout), once(child, 'exit')]);
  return { stdout, status };
}

test("runs OpenClaw in the sandbox, and leaves the user's state alone", FIRST_USE, async () => {
  const state = tempDir();
  const result = await doctor({ env: { OPENCLAW_STATE_DIR: state } });
  expect(result).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/ok +Runtime +sandbox[^]*ok +OpenClaw +OpenClaw 20/),
  });
  expect(readdirSync(state)).toEqual([]);
});

test('an OpenClaw that is present but does not run fails the check', FIRST_USE, async () => {
  const root = tempDir();
  writeFileSync(join(root, 'package.json'), '{"name":"openclaw","version":"1"}');
  writeFileSync(join(root, 'openclaw.mjs'), 'import "missing-dependency";');
  const result = await doctor({ env: { CLAWPROOF_OPENCLAW: root } });
  expect(result).toMatchObject({
    status: 3,
    stdout: expect.stringMatching(/FAIL +OpenClaw.*missing-dependency.*\n +Reinstall/),
  });
});

test('on macOS it looks for a container engine, and says how to get one', async () => {
  const node = ['--import', 'data:text/javascript,Object.defineProperty(process,"platform",{value:"darwin"})'];
  const result = await doctor({ node, env: { PATH: tempDir(), CLAWPROOF_ENGINE: '' } });
  expect(result).toMatchObject({ status: 3, stdout: expect.stringContaining('brew install podman') });
});

test("runs the image's OpenClaw, and asks the registry for an image that it lacks", FIRST_USE, async () => {
  const { env } = await testContainer();
  const args = ['--runtime', 'container'];
  expect(await doctor({ args, env })).toMatchObject({ status: 0, stdout: expect.stringContaining('in the image') });

  let asked = false;
  const registry = createServer((_request, response) => response.writeHead(404).end());
  const { port } = await listenOnLoopback((socket) => (asked = registry.emit('connection', socket)));
  const image = `127.0.0.1:${port}/absent:1`;
  const result = await doctor({ args, env: { ...env, OPENCLAW_DOCKER_IMAGE: image } });
  expect(result).toMatchObject({ status: 3, stdout: expect.stringContaining(`podman pull ${image}`) });
  expect(asked).toBe(true);
});

test('without bubblewrap it uses an engine that is there, and else gives one command', FIRST_USE, async () => {
  const bare = { PATH: tempDir(), CLAWPROOF_CACHE: tempDir(), MAMBA_EXE: '', CLAWPROOF_ENGINE: '' };
  const hidden = ['bwrap', 'micromamba', 'docker', 'podman'];
  for (const name of readdirSync('/usr/bin').filter((name) => !hidden.includes(name)))
    symlinkSync(join('/usr/bin', name), join(bare.PATH, name));
  const refused = { status: 3, stdout: expect.stringMatching(/Install it: `[\w -]+ bubblewrap`\n/) };
  expect(await doctor({ env: bare })).toMatchObject(refused);

  // The engine's script puts Podman's own directory on PATH again.
  const env = { ...bare, ...(await testContainer()).env };
  expect(await doctor({ env })).toMatchObject({ status: 0, stdout: expect.stringMatching(/ok +Runtime +container/) });
  expect(await doctor({ env, args: ['--runtime', 'sandbox'] })).toMatchObject(refused);
});
