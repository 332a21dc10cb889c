// What the guard's sandbox adds to a command, in an empty workspace and in a large one.
import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Confinement } from '../../src/guard/confine/confinement.ts';
import { prove } from '../../src/guard/confine/probe.ts';
import { ensureBubblewrap } from '../../src/setup/bubblewrap.ts';
import { median, type Row, scratch, timed } from '../measure.ts';

const ROUNDS = 31;
const FILES_IN_A_FOLDER = 500;
const MAX_ADDED_MS = 50;
const shell = (line: string, cwd: string): Promise<unknown> => promisify(execFile)('/bin/sh', ['-c', line], { cwd });

/** The processor time of this process and of its children that have ended. The kernel counts it in hundredths of a second. */
function processorMs(): number {
  const fields = readFileSync('/proc/self/stat', 'utf8').split(') ').at(-1)!.split(' ');
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks) * 10, 0);
}

/** The median times of a command that makes one file: plain, and confined from its wrapping to its review. */
async function timesIn(workspace: string, confinement: Confinement): Promise<[plain: number, confined: number]> {
  const plain: number[] = [];
  const confined: number[] = [];
  const yes = (): boolean => true;
  const rules = {
    mayChange: yes,
    mayChangeHistory: yes,
    mayLinkTo: yes,
    apply: (_: string, change: () => void) => change(),
  };
  for (let round = 0; round < ROUNDS; round++) {
    const command = { text: `date > 0/confined-${round}`, conversation: '', workspace, granted: [], rules, ended() {} };
    plain.push(await timed(() => shell(`date > 0/plain-${round}`, workspace)));
    confined.push(await timed(() => shell(confinement.wrap(command), workspace)));
  }
  return [median(plain), median(confined)];
}

export const row: Row = {
  size: 50_000,
  unit: 'files in the workspace',
  async measure(size) {
    await using stateDir = await scratch();
    const place = { stateDir: stateDir.path, store: join(stateDir.path, 'store'), shared: [], home: homedir() };
    const { confinement, problem } = await prove({ ...place, env: process.env, bwrap: await ensureBubblewrap() });
    if (!confinement) throw new Error(problem);
    const workspace = join(stateDir.path, 'workspace');
    mkdirSync(join(workspace, '0'), { recursive: true });
    const [emptyPlainMs, emptyMs] = await timesIn(workspace, confinement);
    for (let index = 0; index < size; index++) {
      const folder = join(workspace, String(Math.floor(index / FILES_IN_A_FOLDER)));
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, `file-${index}`), '');
    }
    const before = processorMs();
    const [baselineMs, confinedMs] = await timesIn(workspace, confinement);
    const processorMsForBoth = (processorMs() - before) / ROUNDS;
    const [addedMs, addedWhenEmptyMs] = [confinedMs - baselineMs, emptyMs - emptyPlainMs];
    return {
      figures: {
        baselineMs,
        confinedMs,
        ratio: confinedMs / baselineMs,
        addedMs,
        addedWhenEmptyMs,
        processorMsForBoth,
      },
      targets: { [`adds at most ${MAX_ADDED_MS} ms`]: Math.max(addedMs, addedWhenEmptyMs) <= MAX_ADDED_MS },
    };
  },
};
