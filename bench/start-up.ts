// How long `--version` and `--help` take, beside a Node that does nothing. Exits 1 over 150 ms.
// node bench/start-up.ts [EXECUTABLE]
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../src/core/package.ts';

const ROUNDS = 21;
const LIMIT_MS = 150;
const executable = process.argv[2] ?? join(PACKAGE_ROOT, 'bin/clawproof.js');
const commands = [
  ['-e', '0'],
  [executable, '--version'],
  [executable, '--help'],
];

// The commands take turns, so that a busy spell slows all of them.
const times = commands.map((): number[] => []);
for (let round = 0; round < ROUNDS; round++) {
  for (const [index, args] of commands.entries()) {
    const started = performance.now();
    execFileSync(process.execPath, args);
    times[index]?.push(performance.now() - started);
  }
}
const [bare = 0, ...ours] = times.map((all) => all.toSorted((a, b) => a - b)[ROUNDS >> 1] ?? 0);
console.log(`node -e 0  ${bare.toFixed(0)} ms (median of ${ROUNDS})`);
for (const [index, ms] of ours.entries()) {
  console.log(`${commands[index + 1]?.[1]?.padEnd(9)}  ${ms.toFixed(0)} ms, ${(ms / bare).toFixed(1)} times that`);
}
process.exitCode = Math.max(...ours) < LIMIT_MS ? 0 : 1;
