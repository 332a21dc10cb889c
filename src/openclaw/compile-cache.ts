/**
 * Node's compiled form of OpenClaw's modules, which the gateway and each of its workers would otherwise compile anew.
 * It is made in a sandbox where no agent or plugin runs, and a gateway gets it read-only.
 */
import { copyFile, mkdir, writeFile } from 'node:fs/promises';
import { dirname, extname, join } from 'node:path';
import { fingerprintOf } from '../core/random.ts';
import type { PlacedOpenClaw } from '../sandbox/openclaw.ts';
import { outputFrom } from '../sandbox/output.ts';
import type { Mount, Runtime } from '../sandbox/sandbox.ts';
import { PINNED_OPENCLAW } from '../setup/openclaw.ts';
import { cached, findCached } from '../setup/portable/cache.js';

const PATH = '/run/compiled';
const PROGRAM = `compile${extname(import.meta.filename)}`;
/** Given a cache, OpenClaw's launcher starts itself anew. The pinned one is known to leave that out if it is told to. */
const KNOWN_VERSION = PINNED_OPENCLAW;
const WITH_CACHE = { NODE_COMPILE_CACHE: `${PATH}/cache`, OPENCLAW_PACKAGED_COMPILE_CACHE_RESPAWNED: '1' };
const NO_CACHE = { mounts: [], env: { NODE_DISABLE_COMPILE_CACHE: '1' } };

interface Setting {
  runtime: Runtime;
  install: PlacedOpenClaw;
  env?: NodeJS.ProcessEnv | undefined;
}

export interface CompileCache extends AsyncDisposable {
  mounts: Mount[];
  env: Record<string, string>;
}

/** Resolves to the cache's folder on the host. Node checks each entry against its source, so none can be out of date. */
export function ensureCompiled({ runtime, install, env }: Setting, signal: AbortSignal): Promise<string> {
  const fill = async (host: string): Promise<void> => {
    await mkdir(join(host, 'cache'));
    await copyFile(join(import.meta.dirname, 'copy/inside', PROGRAM), join(host, PROGRAM));
    await writeFile(join(host, 'package.json'), '{"type":"module"}');
    const command = ['node', join(PATH, PROGRAM), dirname(install.entry)];
    const mounts = [...install.mounts, { host, path: PATH, writable: true }];
    await using sandbox = await runtime.start({ command, env: WITH_CACHE, cwd: '/', mounts, services: [] }, signal);
    await outputFrom(sandbox, signal);
  };
  return cached(nameOf(install), fill, { signal, env });
}

function nameOf({ version, entry }: PlacedOpenClaw): string {
  return `compiled-openclaw-${version}-${fingerprintOf(entry, process.version, process.arch)}`;
}

/** What a gateway boots with. If there is no cache yet, one is made beside it for the next, until this is disposed of. */
export function compileCacheFor(setting: Setting): CompileCache {
  const { runtime, install, env } = setting;
  // Without isolation the agent could write it, and a container has a Node of its own.
  const isUsable = runtime.kind === 'sandbox' && install.version === KNOWN_VERSION;
  const host = isUsable ? findCached(nameOf(install), env) : undefined;
  const stop = new AbortController();
  // A failure only costs the next boot the same time as this one.
  const filling = isUsable && !host ? ensureCompiled(setting, stop.signal).catch(() => undefined) : undefined;
  return {
    ...(host ? { mounts: [{ host, path: PATH }], env: WITH_CACHE } : NO_CACHE),
    async [Symbol.asyncDispose]() {
      stop.abort();
      await filling;
    },
  };
}
