import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { tempDir } from '../../test/support/runs.ts';
import { ensureBubblewrap } from '../setup/bubblewrap.ts';
import { bubblewrapRuntime } from './bubblewrap.ts';
import { nodeArguments } from './host-system.ts';
import { outputOf } from './output.ts';

let real;
beforeAll(async () => {
  real = await ensureBubblewrap();
}, 900_000);

/** A `bwrap` that is this shell script. */
function wrapper(script) {
  const path = join(tempDir(), 'bwrap');
  writeFileSync(path, `#!/bin/bash\nPATH=/usr/bin:/bin\n${script}\n`, { mode: 0o755 });
  return path;
}

const output = (bwrap, command, mounts = []) => outputOf(bubblewrapRuntime({ bwrap }), { command, mounts });

test('works for a user who is not root', async () => {
  const bwrap = wrapper(`exec unshare --map-user=4321 --map-group=4321 '${real}' "$@"`);
  expect(await output(bwrap, ['sh', '-c', 'id -u; npm --version >/dev/null && echo npm'])).toBe('1000\nnpm');
});

test.each([
  ['--share-net', 'a port of the host answers'],
  ['--ro-bind /tmp /tmp', 'a file of the host is visible'],
  ['--tmpfs /dev/shm', 'the system can be written'],
  ['--cap-add CAP_CHOWN', 'it has capabilities'],
])('runs nothing in a sandbox weakened by %s', async (flags, shortfall) => {
  const host = tempDir();
  const bwrap = wrapper(`exec '${real}' "$1" "$2" ${flags} "\${@:3}"`);
  const attempt = output(bwrap, ['touch', '/out/ran'], [{ host, path: '/out', writable: true }]);
  await expect(attempt).rejects.toThrow(shortfall);
  expect(existsSync(join(host, 'ran'))).toBe(false);
});

test("explains Ubuntu's restriction on user namespaces", async () => {
  const bwrap = wrapper('echo "bwrap: setting up uid map: Permission denied" >&2; exit 1');
  await expect(output(bwrap, ['true'])).rejects.toMatchObject({
    code: 'sandbox',
    message: expect.stringContaining('setting up uid map'),
    hint: expect.stringMatching(/Ubuntu 24\.04[^]*apparmor_parser/),
  });
});

test('names a program or a mount that is missing', async () => {
  await expect(output('/no/bwrap', ['true'])).rejects.toThrow('/no/bwrap');
  await expect(output(real, ['no-such-program'])).rejects.toThrow('no-such-program');
  await expect(output(real, ['true'], [{ host: '/no/folder', path: '/in' }])).rejects.toThrow('/no/folder');
});

test('refuses the system call that debuggers use', async () => {
  const traceMe = `print syscall(${{ x64: 101, arm64: 117 }[process.arch]}, 0, 0, 0, 0) == -1 ? "$!" : "traced"`;
  expect(await output(real, ['perl', '-e', traceMe])).toBe('Operation not permitted');
});

test('shows only Node and npm of a prefix that is a home directory', () => {
  const home = tempDir();
  mkdirSync(join(home, 'lib/node_modules/npm'), { recursive: true });
  const { node, args } = nodeArguments(join(home, 'bin/node'));
  expect(node).not.toContain(home);
  expect(args.filter((arg) => arg.startsWith(home))).toEqual([
    join(home, 'bin/node'),
    join(home, 'lib/node_modules/npm'),
  ]);
});
