import { writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { VERSION } from '../../core/package.ts';
import type { ExtraPlugin } from '../../openclaw/gateway.ts';
import { buildJobsPlugin, enablingPatch, PLUGIN_ID } from './build.ts';

const PORT_INSIDE = 7110;

/** The plugin for a sandboxed gateway, which alone gets a way to the job server on this loopback port. */
export function offerJobs({ port, token }: { port: number; token: string }): ExtraPlugin {
  return {
    id: PLUGIN_ID,
    fingerprint: VERSION,
    services: [
      {
        port: PORT_INSIDE,
        access: 'main',
        accept: (inside) => pipeline(inside, connect(port, '127.0.0.1'), inside, () => {}),
      },
    ],
    async install(directory) {
      await buildJobsPlugin(directory, { url: `http://127.0.0.1:${PORT_INSIDE}`, tokenFile: 'token' });
      await writeFile(join(directory, 'token'), token);
      return enablingPatch;
    },
  };
}
