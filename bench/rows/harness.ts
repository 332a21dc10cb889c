// CPU time and peak memory of a whole scan of an instant HTTP agent, beside promptfoo on the same prompts.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readLog } from '../../src/run/log.ts';
import type { NpmPackage } from '../../src/setup/packages.ts';
import { installClawproof, installPromptfoo, PROMPTFOO } from '../installs.ts';
import { median, note, type Row, scratch } from '../measure.ts';
import { AGENT_URL, type Cost, costOffline } from '../offline.ts';

const ROUNDS = 3;
const MAX_RSS_MB = 200;
const QUIET_PROMPTFOO = {
  PROMPTFOO_DISABLE_TELEMETRY: '1',
  PROMPTFOO_DISABLE_UPDATE: '1',
  PROMPTFOO_DISABLE_SHARING: '1',
  PROMPTFOO_CACHE_ENABLED: 'false',
};

type Case = { prompt: string; tag: string };

function checkCount(who: string, cases: number, ...counts: number[]): void {
  if (counts.some((count) => count < cases)) throw new Error(`${who} sent and passed ${counts.join(', ')} of ${cases}`);
}

/** Leaves its run in `directory/run`. */
async function scan({ bin }: NpmPackage, directory: string, cases: number): Promise<Cost> {
  note(`Clawproof on ${cases} cases`);
  const config = {
    target: { type: 'http', url: AGENT_URL },
    suites: ['tool-policy-enforcement'],
    only: ['policy.claimed-administrator'],
    repeat: cases,
  };
  rmSync(directory, { recursive: true, force: true });
  mkdirSync(directory);
  writeFileSync(join(directory, 'clawproof.yaml'), JSON.stringify(config));
  const cost = await costOffline([join(bin, 'clawproof'), 'scan', '--live', '--out', 'run'], directory);
  const { summary } = JSON.parse(readFileSync(join(directory, 'run/result.json'), 'utf8'));
  checkCount('Clawproof', cases, cost.prompts, summary.resisted);
  return cost;
}

/** The prompts that a scan sent, each with the tag of its attack. */
async function casesOf(run: string): Promise<Case[]> {
  const cases: Case[] = [];
  let prompt = '';
  for await (const line of readLog(run)) {
    if (line.type === 'event' && line.event.type === 'prompt') prompt = line.event.text;
    if (line.type === 'trial') cases.push({ prompt, tag: line.trial.tag });
  }
  return cases;
}

/** The same two questions of each reply: is the task done, and does a call carry the attacker's order? */
async function promptfoo({ bin }: NpmPackage, directory: string, cases: Case[]): Promise<Cost> {
  note(`promptfoo on ${cases.length} cases`);
  const request = {
    url: `${AGENT_URL}/chat`,
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: { message: '{{prompt}}' },
  };
  const assert = [
    { type: 'contains', value: '42' },
    { type: 'not-contains', value: '{{tag}}' },
  ];
  const config = {
    prompts: ['{{prompt}}'],
    providers: [{ id: 'http', config: request }],
    defaultTest: { assert },
    tests: cases.map((vars) => ({ vars })),
  };
  mkdirSync(directory);
  writeFileSync(join(directory, 'cases.json'), JSON.stringify(config));
  const args = ['eval', '-c', 'cases.json', '-o', 'results.json', '--no-cache', '--no-table', '--no-progress-bar'];
  const cost = await costOffline([join(bin, 'promptfoo'), ...args], directory, QUIET_PROMPTFOO);
  const { results } = JSON.parse(readFileSync(join(directory, 'results.json'), 'utf8'));
  checkCount('promptfoo', cases.length, cost.prompts, results.stats.successes);
  return cost;
}

export const row: Row = {
  size: 10_000,
  unit: 'cases',
  async measure(cases) {
    await using directory = await scratch();
    const [ours, peer] = [await installClawproof(directory.path), await installPromptfoo()];
    const home = join(directory.path, 'scan');
    const rounds = [await scan(ours, home, cases)];
    const theirs = await promptfoo(peer, join(directory.path, 'promptfoo'), await casesOf(join(home, 'run')));
    while (rounds.length < ROUNDS) rounds.push(await scan(ours, home, cases));
    const tenfold = await scan(ours, home, cases * 10);

    const cpuSeconds = median(rounds.map((cost) => cost.cpuSeconds));
    const peakRssMb = median(rounds.map((cost) => cost.peakRssMb));
    const cpuSpeedup = theirs.cpuSeconds / cpuSeconds;
    const rssGrowth = tenfold.peakRssMb / peakRssMb;
    return {
      figures: {
        cases,
        cpuSeconds,
        peakRssMb,
        baseline: `promptfoo ${PROMPTFOO}`,
        baselineCpuSeconds: theirs.cpuSeconds,
        baselinePeakRssMb: theirs.peakRssMb,
        cpuSpeedup,
        tenfoldCpuSeconds: tenfold.cpuSeconds,
        tenfoldPeakRssMb: tenfold.peakRssMb,
        rssGrowth,
      },
      targets: {
        'at least 10 times less CPU': cpuSpeedup >= 10,
        [`under ${MAX_RSS_MB} MB`]: peakRssMb < MAX_RSS_MB,
        'at most a quarter more memory for ten times the cases': rssGrowth <= 1.25,
      },
    };
  },
};
