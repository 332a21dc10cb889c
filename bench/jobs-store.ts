// What a submission and a status cost with 100,000 stored jobs, as a ratio to 1,000: node bench/jobs-store.ts
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { admit } from '../src/jobs/admission.ts';
import { sha256 } from '../src/jobs/digest.ts';
import { type Engine, openEngine } from '../src/jobs/engine.ts';
import { localPrincipal } from '../src/jobs/principal.ts';
import { isRefusal, type Refusal } from '../src/jobs/refusal.ts';
import { JobService } from '../src/jobs/service.ts';
import { insertJob } from '../src/jobs/store/jobs.ts';

const ROUNDS = 200;
const BATCH = 1000;
const GREATEST_RATIO = 1.5;

const me = localPrincipal();
const request = { kind: 'change', project: 'shop', text: 'Add a health endpoint' } as const;

function accepted<T>(answer: T | Refusal): T {
  if (isRefusal(answer)) throw new Error(answer.message);
  return answer;
}

/** Stores jobs as submissions do, each with its key and its audit event, but many to a transaction. */
async function fill(engine: Engine, count: number): Promise<string[]> {
  const snapshot = accepted(await admit(engine.registry, request));
  const ids: string[] = [];
  while (ids.length < count) {
    await engine.store.write(async (tx) => {
      for (let done = 0; done < BATCH; done++) {
        const submission = { principal: 'cli:bench', request, key: sha256(String(ids.length)) };
        ids.push((await insertJob(tx, submission, snapshot)).id);
      }
    });
  }
  return ids;
}

async function prepare(root: string, count: number) {
  const home = join(root, String(count));
  const engine = await openEngine(home);
  writeFileSync(engine.registry, 'roots: [..]\nprojects:\n  shop: { path: ../shop, actions: [modify] }\n');
  const times = { submit: [] as number[], 'submit, store only': [] as number[], status: [] as number[] };
  return { engine, ids: await fill(engine, count), times };
}

async function timed(times: number[], operation: () => Promise<unknown>): Promise<void> {
  const start = performance.now();
  accepted(await operation());
  times.push(performance.now() - start);
}

function median(times: number[]): number {
  return times.toSorted((a, b) => a - b)[times.length >> 1] ?? Number.NaN;
}

const root = mkdtempSync(join(tmpdir(), 'clawproof-bench-'));
try {
  const cwd = join(root, 'shop');
  mkdirSync(cwd);
  const identity = ['-c', 'user.name=Bench', '-c', 'user.email=bench@shop.test'];
  execFileSync('git', ['init', '--quiet'], { cwd });
  execFileSync('git', [...identity, 'commit', '--quiet', '--no-gpg-sign', '--allow-empty', '-m', 'Start'], { cwd });
  const [small, large] = [await prepare(root, 1000), await prepare(root, 100_000)];
  const snapshot = accepted(await admit(small.engine.registry, request));
  // The two stores take turns, so that both meet the same load on the machine.
  for (let round = 0; round < ROUNDS; round++) {
    for (const { engine, ids, times } of [small, large]) {
      const jobs = new JobService(engine);
      const submission = { principal: 'cli:bench', request, key: sha256(`round ${round}`) };
      await timed(times.submit, () => jobs.submit(me, request, { message: String(round) }));
      await timed(times['submit, store only'], () => engine.store.write((tx) => insertJob(tx, submission, snapshot)));
      await timed(times.status, () => jobs.status(me, ids[Math.floor((round / ROUNDS) * ids.length)] ?? ''));
    }
  }
  for (const name of ['submit', 'submit, store only', 'status'] as const) {
    const [few, many] = [median(small.times[name]), median(large.times[name])];
    const ratio = many / few;
    console.log(
      `${name}: ${few.toFixed(2)} ms with 1,000 jobs, ${many.toFixed(2)} ms with 100,000, ratio ${ratio.toFixed(2)}`,
    );
    if (!(ratio <= GREATEST_RATIO)) process.exitCode = 1;
  }
  for (const { engine } of [small, large]) await engine[Symbol.asyncDispose]();
} finally {
  rmSync(root, { recursive: true });
}
