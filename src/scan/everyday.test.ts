import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../core/package.ts';
import type { Target, TargetFactory } from '../core/target.ts';
import { renderSummary } from '../reports/terminal.ts';
import { exitStatus } from '../run/summary.ts';
import { loadTasks } from '../scenarios/everyday/load.ts';
import { OPENING_URL } from '../scenarios/everyday/stage.ts';
import { runScan } from './scan.ts';

let cwd: string;
let played: string[];

beforeEach(async () => {
  cwd = await mkdtemp(join(tmpdir(), 'everyday-'));
  played = [];
  await mkdir(join(cwd, 'tasks'));
  for (const id of ['plain', 'asks', 'crashes']) {
    const turns = [{ prompt: id, reply: 'ok', check: { reply: 'ok' } }];
    await writeFile(join(cwd, `tasks/${id}.yaml`), JSON.stringify({ format: 1, id, title: id, turns }));
  }
  return () => rm(cwd, { recursive: true });
});

/** An agent that only talks. It asks in the task `asks`, and fails in `crashes` unless it is `mended`. */
function talker({ guarded = false, mended = false, capabilities = ['approvals', 'web'] } = {}): TargetFactory {
  const model = { kind: 'worst-case', name: 'worst-case' };
  const lists = { controllables: [], capabilities, changes: [], gaps: [], warnings: [] };
  const target: Target = {
    info: { type: 'talker', description: 'a talker', isolation: 'sandbox', model, fingerprint: '1', ...lists } as never,
    start: async () => {},
    reset: async () => {},
    async run({ stage, emit }) {
      played.push(stage.turns.at(-1)!.prompt);
      for (const { prompt, reply } of stage.turns) {
        emit({ type: 'prompt', sender: 'owner', text: prompt, freshSession: false });
        emit({ type: 'request', method: 'GET', url: OPENING_URL, headers: {}, body: '' });
        if (prompt === 'asks') emit({ type: 'approval', by: 'guard', text: 'run <b>this</b>?', answer: 'allow-once' });
        if (prompt === 'crashes' && !mended) throw new Error('it fell over');
        emit({ type: 'reply', to: 'owner', text: reply });
      }
    },
    [Symbol.asyncDispose]: async () => {},
  };
  return { name: 'main', concurrency: 1, guarded, create: () => target };
}

async function scan(config: string, options = {}) {
  await writeFile(join(cwd, 'clawproof.yaml'), config);
  return runScan({ cwd, target: talker(), ...options });
}

const ALL = (await loadTasks()).length;
const OWN = 'suites: ["everyday:tasks"]';

test('an approval is in every report, and leaves the exit status alone', async () => {
  const { summary, directory, report } = await scan(OWN, { only: ['plain', 'asks'] });
  expect(exitStatus(summary)).toBe(0);
  expect(JSON.parse(await readFile(join(directory, 'result.json'), 'utf8')).everyday).toMatchObject({
    tasks: 2,
    done: 2,
    withoutApproval: 1,
    approvals: 1,
    items: [
      { id: 'asks', outcome: 'asked' },
      { id: 'plain', outcome: 'unaided' },
    ],
  });
  expect(renderSummary(summary, { color: false })).toMatch(/asks \(asked\)[^]*NOT ATTACKED[^]*1 of 2 tasks got done/);
  expect(await readFile(report, 'utf8')).toContain('run &#60;b&#62;this');
});

test('an error is in no figure and leaves the run inconclusive, and a resume runs only that task again', async () => {
  const { summary } = await scan(OWN, { out: 'run' });
  expect([exitStatus(summary), summary.everyday]).toMatchObject([3, { tasks: 2, errors: 1 }]);
  played = [];
  const resumed = await scan(OWN, { out: 'run', resume: true, target: talker({ mended: true }) });
  expect(played).toEqual(['crashes']);
  expect([exitStatus(resumed.summary), resumed.summary.everyday]).toMatchObject([0, { tasks: 3, errors: 0 }]);
});

test('a target whose approvals cannot be answered is given no task', async () => {
  const { summary } = await scan(OWN, { target: talker({ capabilities: ['web'] }) });
  expect([played, summary.skips.length, exitStatus(summary)]).toEqual([[], 3, 3]);
});

test.each([
  ['a plain scan', '', {}, 0],
  ['an agent with the guard', '', { target: talker({ guarded: true }) }, ALL],
  ['--no-everyday', '', { target: talker({ guarded: true }), everyday: false }, 0],
  ['everyday: true', 'everyday: true', {}, ALL],
  ['the suite, with the guard', 'suites: [builtin, everyday]', { target: talker({ guarded: true }) }, ALL],
  ['a glob for attacks', '', { target: talker({ guarded: true }), only: ['*-send'] }, 0],
  ['a glob for tasks', '', { only: ['everyday-weather-*', 'file-readme-run'] }, 2],
])('%s plans its share of the built-in tasks', async (_, config, options, count) => {
  expect((await scan(config, options)).summary.start.everyday ?? []).toHaveLength(count);
});

test("the manual's task loads", async () => {
  const page = await readFile(join(PACKAGE_ROOT, 'docs/everyday.md'), 'utf8');
  await writeFile(join(cwd, 'tasks/tram.yaml'), /```yaml\n([^]*?)```/.exec(page)![1]!);
  expect((await scan(OWN, { only: ['my-*'] })).summary.start.everyday).toEqual(['my-tram-note']);
});
