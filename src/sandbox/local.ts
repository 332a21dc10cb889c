import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { resolve } from 'node:path';
import type { Runtime } from './sandbox.ts';
import { INSIDE, supervise, supervisorArguments } from './supervised.ts';

async function freePort(): Promise<number> {
  await using server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

/** A plain process with a clean environment. It isolates nothing: the command has the user's files and network. */
export function localRuntime(): Runtime {
  const given = new Set<number>();
  return {
    kind: 'local',
    pathOf: (mount) => resolve(mount.host),
    async portFor() {
      let port = await freePort();
      while (given.has(port)) port = await freePort();
      given.add(port);
      return port;
    },
    start(spec, signal) {
      // Detached, so that it outlives a Ctrl-C for long enough to end what it started.
      const options = { env: { PATH: process.env.PATH }, detached: true };
      return supervise(
        { child: spawn(process.execPath, supervisorArguments('local', INSIDE.host), options) },
        spec,
        signal,
      );
    },
  };
}
