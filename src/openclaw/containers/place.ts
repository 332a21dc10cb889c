import { writeFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { AUTHORITY, type Environment } from '../../environment/environment.ts';
import { mountsOnPath } from '../programs.ts';
import { ENTRY, STORE } from './engine/records.ts';
import { ENGINES } from './settings.ts';

/** What OpenClaw asks Podman before every other call. The answer is that of a local engine, run by root. */
const PODMAN_INFO =
  '{{.Host.Security.Rootless}}\t{{.Host.ServiceIsRemote}}\t{{.Host.RemoteSocket.Path}}\t{{.Version.Version}}';

/** One file tool makes about ten calls, so those are answered without starting Node. */
function launcherFor(engine: string): string {
  return `#!/bin/sh
if [ "$*" = 'info --format ${PODMAN_INFO}' ]; then echo 'false\tfalse\t\t5.0.0'; exit; fi
entry="${STORE}/$3/${ENTRY}"
if [ "$1 $2 $4 $5 $7" = "exec -i sh -c openclaw-sandbox-fs" ] && [ -f "$entry" ]; then shift 3; . "$entry"; fi
exec env -i PATH="$PATH" node ${engine} "$@"
`;
}

/** Puts the stand-in for Docker and Podman on the PATH of a gateway that has not started yet. */
export async function placeEngine(environment: Environment): Promise<void> {
  const { disk, runtime, world, ports } = environment;
  const { harness } = disk;
  const network = world.env(ports.world, AUTHORITY);
  const { build } = await import('esbuild');
  await build({
    stdin: {
      contents: `import { runEngine } from './engine${extname(import.meta.filename)}';
        process.exitCode = runEngine(process.argv.slice(2), { path: process.env.PATH, network: ${JSON.stringify(network)} });`,
      resolveDir: join(import.meta.dirname, 'engine'),
    },
    bundle: true,
    platform: 'node',
    tsconfigRaw: {},
    absWorkingDir: import.meta.dirname,
    logLevel: 'silent',
    outfile: join(harness.host, 'engine.cjs'),
  });
  const launcher = join(harness.host, 'engine');
  await writeFile(launcher, launcherFor(`${harness.path}/engine.cjs`), { mode: 0o755 });
  environment.mount(...ENGINES.flatMap((name) => mountsOnPath(launcher, name, runtime)));
}
