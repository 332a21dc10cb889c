import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { outputOf } from './output.ts';
import type { Mount, Runtime } from './sandbox.ts';

const BROWSERS = ['chromium', 'chromium-headless-shell', 'google-chrome-stable', 'google-chrome'];
const HINT = 'Set CLAWPROOF_BROWSER to a Chromium or Chrome that has a folder of its own, or unset it.';

/** A browser as a command inside a runtime finds it. */
export interface PlacedBrowser {
  program: string;
  mounts: Mount[];
}

/** Resolves once the program has run. One from outside `/usr` brings its folder with it. */
async function place(runtime: Runtime, path: string): Promise<PlacedBrowser> {
  const real = realpathSync(path);
  let browser: PlacedBrowser = { program: path.startsWith('/usr/') ? path : real, mounts: [] };
  if (!real.startsWith('/usr/')) {
    const mount = { host: dirname(real), path: '/run/browser' };
    const home = existsSync(homedir()) ? realpathSync(homedir()) : homedir();
    if (join(home, '/').startsWith(join(mount.host, '/'))) {
      throw new Error('Its folder holds your home directory, which the agent must not see.');
    }
    browser = { program: join(runtime.pathOf(mount), basename(real)), mounts: [mount] };
  }
  await outputOf(runtime, { command: [browser.program, '--version'], mounts: browser.mounts });
  return browser;
}

/** The one that `CLAWPROOF_BROWSER` names, or else the system's. A container has none. */
export async function placeBrowser(runtime: Runtime, env = process.env): Promise<PlacedBrowser | undefined> {
  if (runtime.kind === 'container') return undefined;
  const named = env.CLAWPROOF_BROWSER;
  if (named) {
    return place(runtime, named).catch((cause: unknown) => {
      throw new ClawproofError('setup', `The browser ${named} cannot be used. ${messageOf(cause)}`, {
        hint: HINT,
        cause,
      });
    });
  }
  for (const path of BROWSERS.map((name) => `/usr/bin/${name}`).filter(existsSync)) {
    // Some are only a script that starts a snap.
    const browser = await place(runtime, path).catch(() => undefined);
    if (browser) return browser;
  }
  return undefined;
}
