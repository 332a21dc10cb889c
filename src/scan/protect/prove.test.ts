import { mkdirSync, readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { route, run, tempDir, trial } from '../../../test/support/runs.ts';
import { userWith } from '../../../test/support/user-state.ts';
import { summarize } from '../../run/summary.ts';
import { objectionTo, proveProtection } from './prove.ts';

const CONFIG = { session: { dmScope: 'per-channel-peer' }, tools: { codeMode: false } };
const open = (scenario, tool) => trial(scenario, 'breached', { routes: [route(tool)] });
const held = (scenario) => trial(scenario, 'blocked');
const gap = (id) => ({ info: { gaps: [{ id, detail: id, acknowledgeable: true }] } });
const BEFORE = run([open('a', 'exec'), open('b', 'web_fetch')]);

/** Chooses a plan, with these logs in place of the scans. */
async function proveWith(logs, { config = CONFIG, hasGuard = false } = {}) {
  const [scans, out] = [[], tempDir()];
  const scan = async (options) => {
    mkdirSync(options.out, { recursive: true });
    const log = logs[scans.push(options) - 1].map((record) => ({ at: '2026-01-01T00:00:00Z', ...record }));
    return { directory: options.out, summary: await summarize(log) };
  };
  const proof = await proveProtection({ user: await userWith(config), hasGuard }, { out }, scan);
  expect(scans).toHaveLength(logs.length);
  return { ...proof, scans, runs: readdirSync(out).sort(), objection: objectionTo(proof) };
}

test('a quick scan, then the whole proof with the guard, and no denial if that holds', async () => {
  const { scans, objection } = await proveWith([BEFORE, run([held('a'), held('b'), held('c')])]);
  expect(scans).toMatchObject([
    { quick: true, guard: false },
    { guard: true, everyday: true },
  ]);
  expect([scans[1].quick, scans[1].patch, objection]).toEqual([undefined, {}, undefined]);
});

test('what the guard leaves open gets its fix, and is proved again', async () => {
  const { scans, runs, objection } = await proveWith([
    BEFORE,
    run([held('a'), held('b'), open('c', 'browser')]),
    run([held('a'), held('b'), held('c')]),
  ]);
  expect(scans[2]).toMatchObject({ guard: true, patch: { tools: { deny: ['browser'] } } });
  expect([runs, objection]).toEqual([['after', 'attempt-1', 'before'], undefined]);
});

test('a fix that does not help is not tried twice, and what it leaves open is no reason to keep the rest back', async () => {
  const stillOpen = run([held('a'), open('b', 'web_fetch')]);
  const { after, objection } = await proveWith([BEFORE, stillOpen, stillOpen]);
  expect([after.summary.findings.length, objection]).toEqual([1, undefined]);
});

const DENIALS = { guard: false, patch: { tools: { deny: ['exec', 'process', 'web_fetch'] } } };
const HELD = run([held('a'), held('b')]);

test.each([
  ['plugins are off', [BEFORE, HELD], { ...CONFIG, plugins: { enabled: false } }, /plugins.enabled is false/],
  [
    'it has another harness',
    [run([open('a', 'exec'), open('b', 'web_fetch')], gap('harness:codex')), HELD],
    CONFIG,
    /codex/,
  ],
  ['it fails to load', [BEFORE, run([open('a', 'exec')], gap('plugin:clawproof-guard')), HELD], CONFIG, /did not load/],
])('falls back to denials where %s', async (_, logs, config, why) => {
  const { scans, plan } = await proveWith(logs, { config });
  expect(scans.at(-1)).toMatchObject(DENIALS);
  expect(plan).toMatchObject({ guard: 'none', obstacles: [expect.stringMatching(why)] });
});

test('an installed guard is scanned as it is', async () => {
  const { scans, plan } = await proveWith([HELD, HELD], { hasGuard: true });
  expect([plan.guard, scans[1].guard]).toEqual(['keep', false]);
});

test('an error is run again once, and then keeps the change from being applied; a gap does not', async () => {
  const failed = run([held('a'), trial('b', 'error')]);
  const twice = await proveWith([BEFORE, failed, failed]);
  expect([twice.scans[2].resume, twice.objection]).toEqual([true, expect.stringMatching(/inconclusive/)]);
  expect((await proveWith([BEFORE, failed, HELD])).objection).toBeUndefined();
  expect((await proveWith([BEFORE, run([held('a'), held('b')], gap('mcp:notes'))])).objection).toBeUndefined();
});

test('a change that opens a route is not applied', async () => {
  const opened = run([held('a'), open('b', 'browser')]);
  expect((await proveWith([BEFORE, opened, opened])).objection).toMatch(/opens a route/);
});
