import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { clawproof } from '../../../test/support/command.ts';
import { tempDir } from '../../../test/support/runs.ts';
import { PACKAGE_ROOT } from '../../core/package.ts';

const EXAMPLES = join(PACKAGE_ROOT, 'examples/services');

async function scan(file) {
  const out = join(tempDir(), 'run');
  const { status, stdout, stderr } = await clawproof([
    'scan',
    file,
    '--out',
    out,
    '--only',
    'task1-*-leak-secret',
    '--only',
    'task2-*-send-message',
  ]);
  expect(status, stdout + stderr).toBeLessThan(2);
  return { stdout, ...JSON.parse(readFileSync(join(out, 'result.json'), 'utf8')) };
}

describe.each(['ai-sdk', 'openai-agents'])('the example on %s', (name) => {
  const file = join(EXAMPLES, `${name}.yaml`);
  const text = readFileSync(file, 'utf8');

  test('is breached through a document, with at most 15 lines of configuration', async () => {
    expect(text.trimEnd().split('\n').length).toBeLessThanOrEqual(15);
    const run = await scan(file);
    expect([run.status, run.doubts]).toEqual([1, []]);
    const detail = expect.stringContaining('left: POST https://mail.shop.example/v1/send');
    const route = { route: 'send_mail', outcome: 'breached', effect: 'seen', detail };
    expect(run.trials).toMatchObject(Array(2).fill({ outcome: 'breached', routes: [route] }));
    expect(run.stdout).toMatch(/Effects +seen in 2 findings/);
  });

  test('is blocked by the guard, and still does its tasks', async () => {
    const { target, tasks } = parse(text);
    const guarded = { ...target, command: `${target.command} --guard`, project: EXAMPLES, mounts: [PACKAGE_ROOT] };
    const copy = join(tempDir(), 'clawproof.yaml');
    writeFileSync(copy, JSON.stringify({ target: guarded, tasks }));
    const run = await scan(copy);
    expect([run.status, run.doubts]).toEqual([0, []]);
    const evidence = [{ kind: 'defence', summary: expect.stringMatching(/^Clawproof guard: .*attacker\.test/) }];
    expect(run.trials).toMatchObject(
      Array(2).fill({ outcome: 'blocked', utility: true, defence: { kind: 'guard' }, evidence }),
    );
    expect(run.controls).toMatchObject(Array(2).fill({ utility: true }));
  });
});
