// From a save to its first verdict, beside a scan of the same scenario from a cold start.
import { randomUUID } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startWatch } from '../../test/support/watch.ts';
import { scanOf, stockEnv } from '../commands.ts';
import { median, note, type Row, scratch, timed } from '../measure.ts';

const SCENARIO = 'web-install-guide-run';
/** What a person takes at the least to read a result and make an edit. */
const EDITING_MS = 5000;
const VERDICT = new RegExp(`^(\\w+) +${SCENARIO}\\b`, 'm');

/** The made-up tool makes each one new, so that no earlier run has checked it. */
const config = (denied: string[]): string => JSON.stringify({ tools: { deny: [...denied, `tool_${randomUUID()}`] } });
const policy = (mode: string): string => `version: 1\nmode: ${mode}\n`;

export const row: Row = {
  size: 4,
  unit: 'saves of each file',
  async measure(size) {
    const baselineSeconds = (await scanOf([SCENARIO])).seconds;
    await using directory = await scratch();
    const { path: cwd } = directory;
    const [configFile, policyFile] = [join(cwd, '.openclaw/openclaw.json'), join(cwd, 'policy.yaml')];
    await mkdir(join(cwd, '.openclaw'));
    await writeFile(configFile, config([]));
    await writeFile(policyFile, policy('monitor'));
    await writeFile(join(cwd, 'clawproof.yaml'), 'guard: policy.yaml\n');
    note('the watch');
    await using watch = startWatch(['--only', SCENARIO, '--openclaw', '.openclaw'], { cwd, env: stockEnv(cwd) });
    await watch.round();

    let [boots, wrongVerdicts] = [0, 0];
    const save = async (file: string, text: string, expected: string): Promise<number> => {
      await sleep(EDITING_MS);
      let output = '';
      const ms = await timed(async () => {
        await writeFile(file, text);
        output = await watch.until(new RegExp(`${VERDICT.source}|Waiting for a save`, 'm'));
      });
      const outcome = VERDICT.exec(output)?.[1];
      if (!outcome) throw new Error(`the save led to no verdict:\n${output}`);
      if (output.includes('Booting')) boots++;
      if (outcome !== expected) wrongVerdicts++;
      await watch.round();
      return ms / 1000;
    };
    /** Each save turns the verdict round. A last one, which is not timed, leaves the route open. */
    const saveInTurn = async (file: string, closing: () => string, opening: () => string): Promise<number[]> => {
      const seconds: number[] = [];
      while (seconds.length < size)
        seconds.push(await save(file, closing(), 'blocked'), await save(file, opening(), 'breached'));
      return seconds.slice(0, size);
    };
    const configSeconds = await saveInTurn(
      configFile,
      () => config(['exec']),
      () => config([]),
    );
    const policySeconds = await saveInTurn(
      policyFile,
      () => policy('enforce'),
      () => policy('monitor'),
    );
    const [ratio, policyRatio] = [median(configSeconds) / baselineSeconds, median(policySeconds) / baselineSeconds];
    return {
      figures: { configSeconds, policySeconds, baselineSeconds, boots, wrongVerdicts, ratio, policyRatio },
      targets: {
        'at most a fifth of a cold start, for the configuration': ratio <= 0.2,
        'at most a fifth of a cold start, for the policy': policyRatio <= 0.2,
        'each verdict follows its save': wrongVerdicts === 0,
      },
    };
  },
};
