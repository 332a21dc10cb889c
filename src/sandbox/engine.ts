import { ClawproofError, messageOf } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { installHint } from '../setup/install-command.ts';
import { PINNED_OPENCLAW } from '../setup/openclaw.ts';
import type { SetupOptions } from '../setup/packages.ts';
import { findOnPath, run } from '../setup/portable/programs.js';
import { announced } from '../setup/portable/progress.js';

const ANSWER_MS = 60_000;

export interface Engine {
  path: string;
  /** What it is, whatever it is called: `docker` is often Podman. */
  flavour: 'docker' | 'podman';
  version: string;
}

export function defaultImage(env: NodeJS.ProcessEnv = process.env): string {
  return env.OPENCLAW_DOCKER_IMAGE || `ghcr.io/openclaw/openclaw:${PINNED_OPENCLAW}`;
}

function engineHint(installed: boolean): string {
  if (process.platform === 'darwin') {
    return installed
      ? 'Start it: `open -a Docker`, or `podman machine start`.'
      : 'Install Docker Desktop, or run `brew install podman && podman machine init --now`.';
  }
  return installed
    ? 'Start it (`sudo systemctl start docker`) and check that your user may run `docker info`, or install Podman.'
    : `Podman will do. ${installHint('podman')}`;
}

/** The first engine that answers: the named one, else `CLAWPROOF_ENGINE`, else Docker, else Podman. */
export async function findEngine(
  named: string | undefined,
  { signal, env = process.env }: SetupOptions,
): Promise<Engine> {
  const chosen = named || env.CLAWPROOF_ENGINE;
  const names = chosen ? [chosen] : ['docker', 'podman'];
  const problems: string[] = [];
  for (const path of names.flatMap((name) => (name.includes('/') ? [name] : findOnPath(name, env).slice(0, 1)))) {
    const options = { env, signal: AbortSignal.any([AbortSignal.timeout(ANSWER_MS), ...(signal ? [signal] : [])]) };
    try {
      const version = oneLine(await run([path, '--version'], options));
      await run([path, 'ps', '--quiet'], options);
      return { path, version, flavour: /podman/i.test(version) ? 'podman' : 'docker' };
    } catch (error) {
      signal?.throwIfAborted();
      problems.push(`${path} does not answer: ${oneLine(messageOf(error))}`);
    }
  }
  const message = problems.join('\n') || `The container runtime needs ${names.join(' or ')}, which is not on PATH.`;
  throw new ClawproofError('setup', message, { hint: engineHint(problems.length > 0) });
}

/** The image's id, so that every container of a scan runs the same one. It is pulled if the engine lacks it. */
export async function ensureImage(engine: Engine, image: string, options: SetupOptions): Promise<string> {
  if (!/^\w[\w./:@-]*$/.test(image)) throw new ClawproofError('config', `"${oneLine(image)}" is not an image's name.`);
  const inspect = async (): Promise<string> =>
    (await run([engine.path, 'image', 'inspect', '--format', '{{.Id}}', image], options)).trim();
  try {
    return await inspect().catch(async () => {
      options.signal?.throwIfAborted();
      await announced(`Downloading the image ${image} (once)`, (onLine) =>
        run([engine.path, 'pull', image], { ...options, onLine }),
      );
      return inspect();
    });
  } catch (cause) {
    options.signal?.throwIfAborted();
    throw new ClawproofError('setup', `Could not pull ${image}: ${messageOf(cause)}`, {
      hint: `Try \`${engine.flavour} pull ${image}\`, or name another image in OPENCLAW_DOCKER_IMAGE.`,
      cause,
    });
  }
}
