import { createReadStream, statSync } from 'node:fs';
import { appendFile, mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { LogRecord } from '../core/records.ts';
import { LOG_FILE } from '../core/run.ts';
import { exitStatus, type Summary } from '../core/summary.ts';
import { readTextFile } from '../core/yaml-file.ts';
import type { Budget } from '../model/budget.ts';
import { type Config, loadConfig } from '../scan/config.ts';
import { runScan } from '../scan/scan.ts';
import { sha256 } from './digest.ts';
import type { Ending } from './job.ts';
import { Halted, type Run } from './run.ts';
import { putArtifact, readBlob } from './store/artifacts.ts';
import { finishStage } from './store/leases.ts';

/** The checkpoint of a scan: the digests of the pieces of its log, and the ending once its reports are stored. */
interface ScanProgress {
  parts: string[];
  ending?: Ending;
}

/** Keeps a scan's log in the store, a piece for each scenario, so that any worker can go on with it. */
async function mirrorLog(run: Run, log: string, parts: string[]) {
  let stored = 0;
  for (const digest of parts) {
    const part = await readBlob(run.store, digest);
    await appendFile(log, part);
    stored += part.length;
  }
  const save = async (scenario: string, size: number): Promise<void> => {
    const lines = await buffer(createReadStream(log, { start: stored, end: size - 1 }));
    stored = size;
    await run.write(async (held) => {
      parts.push((await putArtifact(held, `.log-${parts.length}`, lines)).digest);
      await finishStage(held, { checkpoint: { parts }, detail: { stage: 'scenario', scenario } });
    });
  };
  let saving = Promise.resolve();
  return {
    onRecord: (record: LogRecord): void => {
      if (record.type !== 'scenario_end') return;
      const { size } = statSync(log);
      // Once a piece has failed, none is stored after it.
      saving = saving.then(() => save(record.scenario, size));
      saving.catch((error: unknown) => run.stop(error));
    },
    flush: () => saving,
  };
}

/** Charges a scan's real models to the job, once the policy has let their keys be used. */
async function payerOf(run: Run, { model, attacker }: Config): Promise<Budget> {
  if (model === 'configured') {
    // Its key and address are found only inside the scan, where no approval could name them.
    throw new Halted({ state: 'failed', reason: 'a scan job cannot use "model: configured": name the provider' });
  }
  const { job, day } = run.job.policy.budget;
  const providers = { target: model === 'worst-case' ? undefined : model, attacker };
  for (const provider of Object.values(providers)) {
    if (provider && !provider.price && (job.microUsd ?? day.microUsd) !== undefined) {
      throw new Halted({ state: 'failed', reason: `the budget limits money, but "${provider.name}" has no price` });
    }
    if (provider?.apiKeyEnv) await run.readKey(provider.apiKeyEnv, provider.baseUrl);
  }
  return {
    reserve(most, role) {
      const { baseUrl = '', name = '' } = providers[role] ?? {};
      return run.budget({ role, provider: URL.parse(baseUrl)?.host ?? '', model: name }).reserve(most, role);
    },
  };
}

function endingOf(summary: Summary): Ending {
  const status = exitStatus(summary);
  if (status === 1) return { state: 'failed', reason: 'the scan found a breach' };
  return status === 3 ? { state: 'unverified', reason: 'the scan is inconclusive' } : { state: 'succeeded' };
}

/** Runs the scan that the owner declared. Nothing consents to a live, remote or unsandboxed target. */
export async function runScanJob(run: Run): Promise<Ending> {
  const { parts = [], ending: earlier } = (run.job.checkpoint ?? {}) as Partial<ScanProgress>;
  if (earlier) return earlier;
  const { file = '', digest } = run.job.policy.scan ?? {};
  if (sha256(await readTextFile(file)) !== digest) {
    return { state: 'failed', reason: "the scan's configuration has changed since the job was submitted" };
  }
  const cwd = dirname(file);
  const { config } = await loadConfig(file, cwd);
  const payer = await payerOf(run, config);
  await run.startStage('scan');
  const out = join(run.directory, 'run');
  await mkdir(out);
  const { onRecord, flush } = await mirrorLog(run, join(out, LOG_FILE), parts);
  const { summary } = await runScan({
    config: file,
    cwd,
    out,
    resume: true,
    signal: run.signal,
    onRecord,
    payer,
  }).finally(flush);
  run.signal.throwIfAborted();
  const ending = endingOf(summary);
  await run.write(async (held) => {
    for (const name of [LOG_FILE, 'result.json', 'report.html']) {
      await putArtifact(held, name, await readFile(join(out, name)));
    }
    const result = { ...summary.counts };
    await finishStage(held, { checkpoint: { parts, ending }, result, detail: { stage: 'scan', ...result } });
  });
  return ending;
}
