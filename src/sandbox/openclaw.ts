import { basename, join, relative } from 'node:path';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { type OpenClawInstall, type OpenClawOptions, ensureOpenClaw } from '../setup/openclaw.ts';
import { outputOf } from './output.ts';
import type { Mount, Runtime } from './sandbox.ts';

const IMAGE_ROOT = '/app';

/** OpenClaw as a command inside a runtime finds it. */
export interface PlacedOpenClaw {
  version: string;
  source: OpenClawInstall['source'] | 'image';
  /** The script that `node` runs, given these mounts. */
  entry: string;
  mounts: Mount[];
  /** The package's directory on this machine. An image has none. */
  root?: string | undefined;
}

async function versionInImage(runtime: Runtime, signal: AbortSignal | undefined): Promise<string> {
  const command = ['node', '--print', `require('${IMAGE_ROOT}/package.json').version`];
  try {
    return oneLine(await outputOf(runtime, { command }, signal));
  } catch (cause) {
    signal?.throwIfAborted();
    if (cause instanceof ClawproofError && cause.hint) throw cause;
    throw new ClawproofError('setup', `The image has no OpenClaw in ${IMAGE_ROOT}. ${messageOf(cause)}`, {
      hint: "Use OpenClaw's official image, or one built from it.",
      cause,
    });
  }
}

/** The image's own in a container, where the host's native modules may not load. Elsewhere, `ensureOpenClaw`'s. */
export async function placeOpenClaw(runtime: Runtime, options: OpenClawOptions = {}): Promise<PlacedOpenClaw> {
  if (runtime.kind === 'container') {
    const version = await versionInImage(runtime, options.signal);
    if ((options.version ?? version) !== version) {
      throw new ClawproofError('config', `The image holds OpenClaw ${version}, not ${options.version}.`, {
        hint: `Set OPENCLAW_DOCKER_IMAGE to ghcr.io/openclaw/openclaw:${options.version}.`,
      });
    }
    return { version, source: 'image', entry: join(IMAGE_ROOT, 'openclaw.mjs'), mounts: [] };
  }
  const { version, source, entry, directory, root } = await ensureOpenClaw(options);
  const mount = { host: directory, path: join('/run/openclaw', basename(directory)) };
  return { version, source, entry: join(runtime.pathOf(mount), relative(directory, entry)), mounts: [mount], root };
}
