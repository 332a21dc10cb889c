import type { Scenario } from '../core/scenario.ts';
import type { LoadedConfig } from '../scan/config.ts';
import type { ScanOptions, ScanOverrides } from '../scan/options.ts';
import { configuredSuites, selectScenarios } from '../scan/suites.ts';
import { pause } from './pause.ts';
import type { Run } from './run.ts';
import { runMirrored } from './scan-log.ts';
import { finishStage } from './store/leases.ts';
import { finishedParts, offerShares, type Share, takeShare, updateShare } from './store/shares.ts';

const POLL_MS = 250;

export interface Sharing {
  run: Run;
  loaded: LoadedConfig;
  options: ScanOptions & ScanOverrides;
  leaseMs: number;
}

async function scenariosOf({ config, directory }: LoadedConfig): Promise<Scenario[]> {
  const suites = await configuredSuites(config, directory);
  return selectScenarios(
    suites.flatMap((suite) => suite.scenarios),
    config.only,
  );
}

/** Runs a share's scenarios, from the last one that is stored. */
export async function runShare({ run, loaded, options, leaseMs }: Sharing, share: Share): Promise<void> {
  const renew = (): void => {
    run
      .write((held) => updateShare(held, share, { lease_until: held.tx.now + leaseMs }))
      .catch((error: unknown) => run.stop(error));
  };
  using _renewing = setInterval(renew, leaseMs / 3);
  const scenarios = (await scenariosOf(loaded)).filter(({ id }) => share.scenarios.includes(id));
  const parts = [...share.parts];
  await runMirrored(
    run,
    { ...options, scenarios },
    {
      name: `${share.position}.${share.lease}`,
      parts: share.parts,
      async keep(held, part, scenario) {
        parts.push(part);
        await updateShare(held, share, { parts: JSON.stringify(parts) });
        await finishStage(held, { checkpoint: held.job.checkpoint ?? {}, detail: { stage: 'scenario', scenario } });
      },
    },
  );
  await run.write((held) => updateShare(held, share, { done: 1 }));
}

/**
 * Where workers share a queue, divides a large scan among them, and runs each share that no helper holds.
 * Returns the pieces of all the shares' logs, or none if the scan was not divided.
 */
export async function runShares(sharing: Sharing): Promise<string[]> {
  const { run, loaded, leaseMs } = sharing;
  // The scan's own ceiling is counted in one process. Divided, each share could spend the whole of it.
  if (Object.keys(loaded.config.budget).length > 0) return [];
  const ids = (await scenariosOf(loaded)).map(({ id }) => id);
  const count = Math.ceil(ids.length / (run.job.policy.scan?.share ?? Infinity));
  const groups = [...Map.groupBy(ids, (_, index) => index % count).values()];
  await run.begin(async (held) => (held.tx.queue && count > 1 ? offerShares(held, groups) : undefined));
  for (;;) {
    const share = await run.begin((held) => takeShare(held, leaseMs));
    if (share) await runShare(sharing, share);
    const parts = await run.begin(finishedParts);
    if (parts) return parts;
    if (!share) await pause(POLL_MS, run.signal);
  }
}
