import { ClawproofError } from '../../core/errors.ts';
import type { Environment } from '../../environment/environment.ts';
import type { PlacedOpenClaw } from '../../sandbox/openclaw.ts';
import type { SetupOptions } from '../../setup/packages.ts';
import type { Harness, Placement } from './harness.ts';

/** Places the copy's harness, if it has one. */
export async function placeHarness(
  harness: Harness | undefined,
  environment: Environment,
  install: PlacedOpenClaw,
  options: SetupOptions,
): Promise<Placement> {
  if (!harness) return { env: {}, edits: [] };
  // Without mounts, OpenClaw could start the owner's own program instead. The pinned ones are built for Linux.
  if (environment.runtime.kind === 'local' || process.platform !== 'linux') {
    throw new ClawproofError(
      'config',
      `An agent on the ${harness.name} harness is scanned only on Linux, in a sandbox.`,
      {
        hint: 'Use `runtime: sandbox` on Linux, or set the model\'s agentRuntime.id to "openclaw".',
      },
    );
  }
  return harness.place(environment, install, options);
}
