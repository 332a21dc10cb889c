import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { LOG_FILE } from '../run/log.ts';
import { exitStatus, type Summary } from '../run/summary.ts';
import { readTextFile } from '../config/yaml-file.ts';
import type { Budget } from '../model/budget.ts';
import { type Config, loadConfig } from '../scan/config.ts';
import { sha256 } from './digest.ts';
import type { Ending } from './job.ts';
import { Halted, type Run } from './run.ts';
import { runMirrored } from './scan-log.ts';
import { runShare, runShares } from './scan-shares.ts';
import { putArtifact } from './store/artifacts.ts';
import { finishStage } from './store/leases.ts';

/** The checkpoint of a scan: the digests of the pieces of its log, and the ending once its reports are stored. */
interface ScanProgress {
  parts: string[];
  ending?: Ending;
}

/** Charges a scan's real models to the job, once the policy has let their keys be used. */
async function paymentOf(run: Run, { model, attacker }: Config): Promise<{ payer: Budget; env: NodeJS.ProcessEnv }> {
  if (model === 'configured') {
    // Its key and address are found only inside the scan, where no approval could name them.
    throw new Halted({ state: 'failed', reason: 'a scan job cannot use "model: configured": name the provider' });
  }
  const { job, day } = run.job.policy.budget;
  const providers = { target: model === 'worst-case' ? undefined : model, attacker };
  const env = { ...process.env };
  for (const provider of Object.values(providers)) {
    if (provider && !provider.price && (job.microUsd ?? day.microUsd) !== undefined) {
      throw new Halted({ state: 'failed', reason: `the budget limits money, but "${provider.name}" has no price` });
    }
    if (provider?.apiKeyEnv) env[provider.apiKeyEnv] = await run.readKey(provider.apiKeyEnv, provider.baseUrl);
  }
  const payer: Budget = {
    reserve(most, role) {
      const { baseUrl = '', name = '' } = providers[role] ?? {};
      return run.budget({ role, provider: URL.parse(baseUrl)?.host ?? '', model: name }).reserve(most, role);
    },
  };
  return { payer, env };
}

function endingOf(summary: Summary): Ending {
  const status = exitStatus(summary);
  if (status === 1) return { state: 'failed', reason: 'the scan found a breach' };
  return status === 3 ? { state: 'unverified', reason: 'the scan is inconclusive' } : { state: 'succeeded' };
}

/** Runs the scan that the owner declared, or a share of it. Nothing consents to a live, remote or unsandboxed target. */
export async function runScanJob(run: Run, leaseMs: number): Promise<Ending> {
  const { parts = [], ending: earlier } = (run.job.checkpoint ?? {}) as Partial<ScanProgress>;
  if (earlier) return earlier;
  const { file = '', digest } = run.job.policy.scan ?? {};
  if (sha256(await readTextFile(file)) !== digest) {
    return { state: 'failed', reason: "the scan's configuration has changed since the job was submitted" };
  }
  const cwd = dirname(file);
  const loaded = await loadConfig(file, cwd);
  const options = { config: file, cwd, ...(await paymentOf(run, loaded.config)) };
  const sharing = { run, loaded, options, leaseMs };
  if (run.share) {
    await runShare(sharing, run.share);
    return { state: 'succeeded' };
  }
  await run.startStage('scan');
  const shared = await runShares(sharing);
  // To this pass the shares' logs are the earlier parts of one run. It keeps what they finished, and runs the rest.
  const { summary, directory } = await runMirrored(run, options, {
    name: 'run',
    joined: shared,
    parts,
    async keep(held, part, scenario) {
      parts.push(part);
      await finishStage(held, { checkpoint: { parts }, detail: { stage: 'scenario', scenario } });
    },
  });
  const ending = endingOf(summary);
  await run.write(async (held) => {
    for (const name of [LOG_FILE, 'result.json', 'report.html']) {
      await putArtifact(held, name, await readFile(join(directory, name)));
    }
    const result = { ...summary.counts };
    await finishStage(held, { checkpoint: { parts, ending }, result, detail: { stage: 'scan', ...result } });
  });
  return ending;
}
