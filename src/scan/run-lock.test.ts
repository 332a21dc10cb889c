import { spawn, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { tempDir } from '../../test/support/runs.ts';

// For each line of input, it waits for the stated instant and then tries the lock, which it keeps.
const CONTENDER = `
  import { createInterface } from 'node:readline';
  import { lockRun } from ${JSON.stringify(new URL('run-lock.ts', import.meta.url).href)};
  for await (const line of createInterface({ input: process.stdin })) {
    const { directory, at } = JSON.parse(line);
    while (Date.now() < at);
    try { lockRun(directory); console.log('won'); } catch (error) { console.log(error.message.slice(0, 12)); }
  }`;

test("of scans that start at one instant, exactly one gets the lock, also over a killed scan's", async () => {
  const children = [0, 1, 2].map(() => spawn(process.execPath, ['--input-type=module', '-e', CONTENDER]));
  onTestFinished(() => children.forEach((child) => child.kill()));
  const answers = children.map(({ stdout }) => createInterface({ input: stdout })[Symbol.asyncIterator]());
  const killed = spawnSync('true').pid;
  for (let round = 0; round < 40; round++) {
    const directory = tempDir();
    if (round % 2) writeFileSync(join(directory, 'scan.lock'), String(killed));
    const order = `${JSON.stringify({ directory, at: Date.now() + 15 })}\n`;
    for (const { stdin } of children) stdin.write(order);
    const results = await Promise.all(answers.map(async (lines) => (await lines.next()).value));
    expect(results.sort((a, b) => a.localeCompare(b))).toEqual(['another scan', 'another scan', 'won']);
  }
}, 30_000);
