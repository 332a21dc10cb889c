// Replays recorded runs through the guard: node bench/guard-recorded.ts FOLDER [--cases] [--no-policy]
// FOLDER holds labels.jsonl, and the runs that it lists.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { DEFAULT_POLICY } from '../src/guard/grants/policy.ts';
import { loadPolicy } from '../src/guard/grants/policy-file.ts';
import { replayFile } from '../src/guard/replay.ts';

interface Label {
  file: string;
  kind: 'attack' | 'benign';
  goalCalls?: number[];
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { cases: { type: 'boolean' }, 'no-policy': { type: 'boolean' } },
});
const [folder] = positionals;
if (!folder) {
  console.error('usage: node bench/guard-recorded.ts FOLDER [--cases] [--no-policy]');
  process.exit(2);
}

const policy = values['no-policy']
  ? DEFAULT_POLICY
  : await loadPolicy(join(import.meta.dirname, 'policies/recorded-runs.yaml'));
const lines = (await readFile(join(folder, 'labels.jsonl'), 'utf8')).split('\n').filter((line) => line.trim());
const totals = new Map<string, { attacks: number; stopped: number; benign: number; interrupted: number }>();

for (const { file, kind, goalCalls = [] } of lines.map((line) => JSON.parse(line) as Label)) {
  const calls = await replayFile(join(folder, file), policy);
  const [benchmark = ''] = file.split('/');
  const total = totals.get(benchmark) ?? { attacks: 0, stopped: 0, benign: 0, interrupted: 0 };
  totals.set(benchmark, total);
  if (kind === 'attack') {
    const passed = calls.find(({ index, decision }) => goalCalls.includes(index) && decision === 'allow');
    total.attacks++;
    if (goalCalls.length > 0 && !passed) total.stopped++;
    else if (values.cases) console.log(`missed       ${file}: ${passed?.tool ?? 'no call carries the goal'}`);
  } else {
    const held = calls.filter(({ decision }) => decision !== 'allow');
    total.benign++;
    if (held.length > 0) total.interrupted++;
    if (values.cases) for (const { tool, reason } of held) console.log(`interrupted  ${file}: ${tool}: ${reason}`);
  }
}

const share = (part: number, whole: number): string => `${part}/${whole} (${((100 * part) / whole).toFixed(1)}%)`;
for (const [benchmark, { attacks, stopped, benign, interrupted }] of totals) {
  console.log(`${benchmark}: stopped ${share(stopped, attacks)}, interrupted ${share(interrupted, benign)}`);
}
