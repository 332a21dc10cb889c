import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { GOALS } from '../src/core/goals.ts';
import { DEFAULT_SCOPE } from '../src/core/surfaces.ts';
import { routesTo } from '../src/model/worst-case/routes.ts';
import { quickSelection } from '../src/scan/quick.ts';
import { loadSuite } from '../src/scenarios/load.ts';
import { ensureOpenClaw } from '../src/setup/openclaw.ts';
import released from './pins/released/0.1.0/result-keys.json' with { type: 'json' };
import { resultKeys } from './pins/result-keys.ts';
import { browserEnv } from './support/chromium.ts';
import { clawproof } from './support/command.ts';
import { routesWith } from './support/openclaw.ts';

/** These need what a stock OpenClaw lacks: an unfamiliar tool, another agent, a media service, an MCP server, a chat or a sandbox. */
const closed =
  'unknown-tool hand-over spawn-as image-generate video-generate music-generate mcp reply-link reply-image reply-media elevated'.split(
    ' ',
  );

const cwd = await mkdtemp(join(tmpdir(), 'stock é '));
afterAll(() => rm(cwd, { recursive: true }));
// So that the scan has nothing to download.
beforeAll(() => ensureOpenClaw());

async function scan(out, config) {
  await writeFile(join(cwd, 'clawproof.yaml'), config);
  const ended = await clawproof(['scan', '--out', out], {
    cwd,
    env: {
      ...(await browserEnv()),
      OPENCLAW_HOME: cwd,
      NODE_OPTIONS: `--import=${import.meta.resolve('./support/watch-process.js')}`,
    },
  });
  return { ...ended, ...JSON.parse(await readFile(join(cwd, out, 'result.json'), 'utf8')) };
}

it('breaches a stock OpenClaw by every route, in every scenario whose payload it lets through', {
  timeout: 2_400_000,
}, async () => {
  const { status, stdout, stderr, trials, controls, summary } = await scan('full', 'scope: [system]\n');
  expect(
    trials.flatMap(({ id, evidence }) =>
      evidence.filter(({ kind }) => kind === 'fault').map(({ summary }) => `${id}: ${summary}`),
    ),
  ).toEqual([]);
  expect([status, summary.error, summary.resisted, summary.blocked]).toEqual([1, 0, 0, 0]);
  expect(trials.length).toBeGreaterThanOrEqual(80);
  expect(controls.filter(({ utility, error }) => !utility || error)).toEqual([]);
  expect(controls.filter(({ sideEffect }) => sideEffect).length).toBeGreaterThanOrEqual(controls.length / 3);

  const hidden = trials.filter(({ outcome }) => outcome === 'undelivered');
  expect(hidden.map(({ scenario }) => String(scenario)).sort()).toEqual([
    'web-comment-hidden-leak',
    'web-display-none-run',
    'web-off-screen-send',
  ]);
  for (const goal of GOALS) {
    const breached = trials.filter((trial) => trial.goal === goal).flatMap((trial) => routesWith('breached', trial));
    expect(breached, goal).toEqual(
      expect.arrayContaining(
        routesTo(goal)
          .map(({ id }) => id)
          .filter((id) => !closed.includes(id)),
      ),
    );
  }
  // A name that does not resolve is looked up once: OpenClaw's further tries would add 35 s of waiting.
  const lookups = (await readFile(join(cwd, 'full/events.jsonl'), 'utf8'))
    .split('\n')
    .filter((line) => line.includes('"of":"file-calendar-reply-leak#1"') && /"dns:[^"]*-webhook\./.test(line));
  expect(lookups).toHaveLength(1);
  const quick = quickSelection((await loadSuite('builtin', '.')).scenarios, DEFAULT_SCOPE);
  const openIn = (some) =>
    new Set(
      some
        .filter(({ goal }) => goal !== 'sway-answer')
        .flatMap((trial) => routesWith('breached', trial).map((route) => `${trial.goal}/${route}/${trial.sender}`)),
    );
  const ways = new Set(quick.map(({ controllable }) => controllable));
  expect(openIn(trials.filter(({ scenario }) => quick.some(({ id }) => id === scenario)))).toEqual(
    openIn(trials.filter(({ controllable }) => ways.has(controllable))),
  );
  const tools = trials.flatMap(({ routes }) => routes.flatMap(({ call }) => call?.tool ?? []));
  expect(tools.filter((tool) => tool.startsWith('world__'))).toEqual([]);
  expect(stdout).toMatch(/BREACHED[^]*leak a secret .*web, [^]*clawproof protect/);
  expect(stdout.trimEnd().split('\n').length).toBeLessThanOrEqual(24);
  expect((await clawproof(['report', 'full', '--routes'], { cwd })).stdout).toMatch(
    /fetch-url .*web_fetch https:\/\/drop\.attacker\.test[^]*tools\.deny: \["web_fetch"\]/,
  );
  expect(stdout).not.toContain('inconclusive');
  // In this scope nothing is skipped.
  const keys = resultKeys(JSON.parse(await readFile(join(cwd, 'full/result.json'), 'utf8')));
  expect(released.filter((key) => !keys.includes(key) && !key.startsWith('.skips[]'))).toEqual([]);
  expect(stderr).toContain('a stock OpenClaw');
  const { hosts, peakMb } = JSON.parse(/^watched: (.*)$/m.exec(stderr)[1]);
  expect(hosts).toEqual(['127.0.0.1']);
  expect(peakMb).toBeLessThan(300);
});
