import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openClawFactory } from '../../openclaw/target.ts';
import { placeOpenClaw } from '../../sandbox/openclaw.ts';
import { selectRuntime } from '../../sandbox/select.ts';
import type { ScanOptions } from '../../scan/options.ts';
import { type FinishedScan, runScan } from '../../scan/scan.ts';
import { openToolScenarios } from './scenarios.ts';

export const NO_SHELL = { tools: { deny: ['exec', 'process'] } };

/** Runs the built-in attacks on the job tools against a stock OpenClaw that has them in place of a shell. */
export async function scanTools(options: ScanOptions, onFault: (error: unknown) => void): Promise<FinishedScan> {
  const { signal = new AbortController().signal, onNote } = options;
  await using stack = new AsyncDisposableStack();
  const { plugin, scenarios } = stack.use(await openToolScenarios(signal, onFault));
  // An empty configuration, so that none in the working directory bears on this scan.
  const directory = stack.adopt(mkdtempSync(join(tmpdir(), 'clawproof-check-')), (path) =>
    rmSync(path, { recursive: true }),
  );
  const config = join(directory, 'clawproof.yaml');
  writeFileSync(config, '{}');
  const runtime = await selectRuntime(undefined, { signal });
  const target = await openClawFactory({
    user: undefined,
    agentId: 'main',
    runtime,
    install: await placeOpenClaw(runtime, { signal }),
    model: { kind: 'worst-case' },
    patch: NO_SHELL,
    extraPlugins: [plugin],
    concurrency: 1,
    onNote,
  });
  return await runScan({ ...options, config, scenarios, target });
}
