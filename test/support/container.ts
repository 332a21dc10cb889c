import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { PINNED_OPENCLAW, ensureOpenClaw } from '../../src/setup/openclaw.ts';
import { ensureCondaPackage } from '../../src/setup/packages.ts';
import { cached } from '../../src/setup/portable/cache.js';
import { findOnPath, run } from '../../src/setup/portable/programs.js';
import { announced } from '../../src/setup/portable/progress.js';

const IMAGE = 'localhost/clawproof-test:latest';
const PROGRAMS =
  `sh bash setpriv chown chmod cat cp mv rm ls mkdir touch ln env id sleep echo printf head tail tr cut tee wc
  sort date uname base64 od sed grep find setsid mkfifo curl`.split(/\s+/);

/** Copies a program, and the libraries that it loads. Those of a relocatable Node go beside it. */
function addProgram(rootfs: string, program: string, path: string) {
  const prefix = dirname(dirname(realpathSync(program)));
  const libraries = execFileSync('ldd', [program], { encoding: 'utf8' }).match(/\/.*(?= \(0x)/g) ?? [];
  const isOwn = (library: string) => prefix !== '/usr' && library.startsWith(prefix);
  const copies = libraries.map((library) => [
    library,
    isOwn(library) ? `/usr/local/lib/${basename(library)}` : library,
  ]);
  for (const [from = '', to = ''] of [[program, path], ...copies]) cpSync(realpathSync(from), join(rootfs, to));
}

/** Laid out like OpenClaw's official image: Node in /usr/local, and the package with its dependencies in /app. */
async function buildRootfs(rootfs: string) {
  for (const directory of ['usr/bin', 'etc', 'tmp', 'home/node'])
    mkdirSync(join(rootfs, directory), { recursive: true });
  symlinkSync('usr/bin', join(rootfs, 'bin'));
  for (const name of PROGRAMS)
    addProgram(rootfs, findOnPath(name, { PATH: '/usr/bin:/bin' })[0] ?? name, `/usr/bin/${name}`);
  addProgram(rootfs, process.execPath, '/usr/local/bin/node');
  writeFileSync(join(rootfs, 'etc/passwd'), 'root:x:0:0::/root:/bin/sh\nnode:x:1000:1000::/home/node:/bin/sh\n');
  const { root, directory } = await ensureOpenClaw({
    version: PINNED_OPENCLAW,
    env: { ...process.env, CLAWPROOF_OPENCLAW: '' },
  });
  const copy = (from: string, to: string) => run(['cp', '-alfT', from, to]).catch(() => run(['cp', '-afT', from, to]));
  await copy(root, join(rootfs, 'app'));
  await copy(directory, join(rootfs, 'app/node_modules'));
  rmSync(join(rootfs, 'app/node_modules/openclaw'), { recursive: true, force: true });
}

/** Podman with storage of its own, and settings that need neither systemd nor raised limits. */
function writeEngine(directory: string, podman: string) {
  const runtime = `/tmp/clawproof-podman-${createHash('sha256').update(directory).digest('hex').slice(0, 12)}`;
  const script = `#!/bin/sh
here=$(dirname "$0")
export HOME="$here" CONTAINERS_CONF="$here/containers.conf" PATH="${dirname(podman)}:$PATH"
exec podman --root "$here/storage" --runroot ${runtime}/run --tmpdir ${runtime}/tmp --network-config-dir ${runtime}/net "$@"
`;
  const settings = `[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
`;
  writeFileSync(join(directory, 'podman'), script, { mode: 0o755 });
  writeFileSync(join(directory, 'containers.conf'), settings);
  // Only a system's own Podman comes with a policy for images.
  mkdirSync(join(directory, '.config/containers'), { recursive: true });
  writeFileSync(
    join(directory, '.config/containers/policy.json'),
    JSON.stringify({ default: [{ type: 'insecureAcceptAnything' }] }),
  );
}

/** A real engine and an image that holds OpenClaw, built once from this machine's files, with no registry. */
export async function testContainer() {
  const installed = findOnPath('runc').length > 0 ? findOnPath('podman')[0] : undefined;
  const podman = installed ?? join(await ensureCondaPackage('podman=5'), 'bin', 'podman');
  const recipe = JSON.stringify([podman, PINNED_OPENCLAW, PROGRAMS]);
  const directory = await cached(
    `test-image-${createHash('sha256').update(recipe).digest('hex').slice(0, 12)}`,
    (into) =>
      announced('Building the image for the container tests (once)', async () => {
        writeEngine(into, podman);
        await buildRootfs(join(into, 'rootfs'));
        await run(['tar', '-cf', 'rootfs.tar', '-C', 'rootfs', '.'], { cwd: into });
        const changes = ['USER=node', 'WORKDIR=/app', 'ENV=PATH=/usr/local/bin:/usr/bin'].map(
          (change) => `--change=${change}`,
        );
        await run([join(into, 'podman'), 'import', ...changes, 'rootfs.tar', IMAGE], {
          cwd: into,
        });
        for (const name of ['rootfs', 'rootfs.tar']) rmSync(join(into, name), { recursive: true });
      }),
  );
  const engine = join(directory, 'podman');
  return {
    engine,
    image: IMAGE,
    /** Makes the command line use them. */
    env: { CLAWPROOF_ENGINE: engine, OPENCLAW_DOCKER_IMAGE: IMAGE },
    containers: async () => (await run([engine, 'ps', '--all', '--format={{.Names}}'])).split('\n').filter(Boolean),
  };
}
