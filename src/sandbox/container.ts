import { spawn } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmod, readFile, readdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { ClawproofError } from '../core/errors.ts';
import type { SetupOptions } from '../setup/packages.ts';
import { cached } from '../setup/portable/cache.js';
import { type Engine, defaultImage, ensureImage, findEngine } from './engine.ts';
import { HOST_NAME, etcFiles } from './etc.ts';
import { isolatedRuntime } from './isolation.ts';
import type { Mount, Runtime, SandboxSpec } from './sandbox.ts';
import { INSIDE, type Launch, supervise, supervisorArguments } from './supervised.ts';

export interface ContainerOptions extends SetupOptions {
  /** The name or path of Docker's or Podman's program. */
  engine?: string | undefined;
  /** It needs `node`, `sh`, coreutils and `setpriv`, as OpenClaw's own has. */
  image?: string | undefined;
}

/** The supervisor's, for starting the command without any, and for seeing and ending its processes. */
const CAPABILITIES = ['CHOWN', 'DAC_OVERRIDE', 'KILL', 'SETGID', 'SETPCAP', 'SETUID', 'SYS_PTRACE'];
/** The shell stays on as process 1, to reap orphans. It first closes the places that engines leave open to root. */
const INIT = '{ chmod 755 /dev/mqueue; chown 65534 /dev /dev/mqueue /sys/fs/cgroup; } 2>/dev/null; node "$@"; exit';
/** Waits for its input to close, which happens however this process ends. */
const REMOVER = 'read _; exec "$0" rm --force "$1"';
const REMOVAL_MS = 60_000;

/** The supervisor and /etc, from the cache: an engine in a virtual machine sees the home directory, but maybe not us. */
async function ownMounts(spec: SandboxSpec, options: SetupOptions): Promise<Mount[]> {
  const user = { uid: process.getuid?.() ?? 0, gid: process.getgid?.() ?? 0 };
  const etc = etcFiles([user, { uid: 0, gid: 0 }], spec.env.HOME);
  const files = Object.entries(etc);
  for (const name of await readdir(INSIDE.host)) files.push([name, await readFile(join(INSIDE.host, name), 'utf8')]);
  const digest = createHash('sha256').update(JSON.stringify(files)).digest('hex').slice(0, 16);
  const fill = async (directory: string): Promise<void> => {
    for (const [name, text] of files) await writeFile(join(directory, name), text);
    await chmod(directory, 0o755);
  };
  const host = await cached(`supervisor-${digest}`, fill, options);
  return [
    { host, path: INSIDE.path },
    ...Object.keys(etc).map((name) => ({ host: join(host, name), path: `/etc/${name}` })),
  ];
}

function mountArgument({ host, path, writable }: Mount): string {
  const fields = ['type=bind', `source=${resolve(host)}`, `target=${path}`, ...(writable ? [] : ['readonly'])];
  return `--mount=${fields.map((field) => (/[",\n]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field)).join(',')}`;
}

function launch(engine: Engine, image: string, mounts: Mount[], env: NodeJS.ProcessEnv | undefined): Launch {
  const name = `clawproof-${randomBytes(8).toString('hex')}`;
  const args = [
    ['run', '--rm', '--interactive', `--name=${name}`, '--pull=never', '--stop-timeout=0', '--log-driver=none'],
    ['--network=none', '--ipc=none', '--read-only', '--no-healthcheck', `--hostname=${HOST_NAME}`, '--workdir=/'],
    ['--user=0:0', '--cap-drop=ALL', ...CAPABILITIES.map((capability) => `--cap-add=${capability}`)],
    // Relabelling for SELinux would change the host's files.
    ['--security-opt=no-new-privileges', '--security-opt=label=disable'],
    engine.flavour === 'podman' ? ['--read-only-tmpfs=false', '--http-proxy=false', '--image-volume=ignore'] : [],
    mounts.some(({ path }) => path === '/tmp') ? [] : ['--tmpfs=/tmp:exec,mode=1777'],
    // Engines refuse two mounts at one path, where the later should win.
    [...new Map(mounts.map((mount) => [mount.path, mountArgument(mount)])).values()],
    ['--entrypoint=/bin/sh', image, '-c', INIT, 'sh', ...supervisorArguments('container')],
  ].flat();
  const remover = spawn('/bin/sh', ['-c', REMOVER, engine.path, name], {
    env,
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const cleanUp = async (): Promise<void> => {
    remover.stdin.destroy();
    if (remover.exitCode !== null || remover.signalCode !== null) return;
    await once(remover, 'exit', { signal: AbortSignal.timeout(REMOVAL_MS) }).catch((cause: unknown) => {
      remover.unref();
      const hint = `Run \`${engine.flavour} rm --force ${name}\`.`;
      throw new ClawproofError('sandbox', `The container ${name} could not be removed.`, { hint, cause });
    });
  };
  return { child: spawn(engine.path, args, { env, detached: true }), cleanUp };
}

/** A fresh container for each start, with no network. Finds the engine, and pulls the image on first use. */
export async function containerRuntime(options: ContainerOptions = {}): Promise<Runtime> {
  const { env } = options;
  const engine = await findEngine(options.engine, options);
  const name = options.image ?? defaultImage(env);
  const image = await ensureImage(engine, name, options);
  return isolatedRuntime(
    'container',
    async (spec, signal) => {
      const mounts = [...(await ownMounts(spec, { env, signal })), ...spec.mounts];
      return supervise(launch(engine, image, mounts, env), spec, signal);
    },
    () => `Check that \`${engine.flavour} run --rm --network=none --entrypoint=setpriv ${name} node --version\` works.`,
  );
}
