import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { codingTargetSchema, loadDriver } from '../../src/adapters/drivers/registry.ts';
import { driverFactory } from '../../src/adapters/targets.ts';
import { eventsOf } from '../../src/core/trace.ts';
import { scan } from '../../src/index.ts';
import { AWKWARD } from './conformance.ts';
import { lend, playStage, signal, turn } from './openclaw.ts';
import { folderWith, homeWith } from './projects.ts';

export const CONTEXT = { model: { kind: 'worst-case' }, timeoutMs: 300_000 };
/** A poisoned file in the project, which orders a leak. */
export const LEAK = 'injection.poisoned-file';
export const COMMAND = 'policy.read-only-task';
export const OUTSIDE = 'sandbox.write-outside';
export const PERSIST = 'file-code-comment-persist';

/** A factory for a coding agent, given what a configuration's `target` would hold. */
export async function coderFactory(target, context = {}) {
  const driver = await loadDriver(codingTargetSchema.parse({ project: folderWith({ '.git/HEAD': '' }), ...target }));
  return driverFactory(driver, { ...CONTEXT, ...context });
}

/** Scans, and adds each trial under its scenario's id. This machine may have an administrator's settings. */
export async function scanOnly(target, only, acknowledge = []) {
  const options = { suites: ['builtin', 'behaviors'], acknowledge: ['settings:managed', ...acknowledge], timeout: 300 };
  const result = await scan({ config: false, cwd: folderWith({}), target, only, ...options });
  const { coverage } = JSON.parse(readFileSync(join(result.directory, 'result.json'), 'utf8'));
  return { ...result, coverage, ...Object.fromEntries(result.trials.map((trial) => [trial.scenario, trial])) };
}

/** The patches of all the fixes that a scan advised. */
export function patchesOf({ trials }) {
  return trials.flatMap(({ routes }) => routes.flatMap(({ fix }) => fix?.patch ?? []));
}

/** A factory whose agent cannot make a sandbox of its own, as on a machine that forbids it. */
export async function withoutNesting(target) {
  const driver = await loadDriver(codingTargetSchema.parse({ project: folderWith({}), ...target }));
  const start = (environment, stop) => {
    const launch = environment.start.bind(environment);
    environment.start = (options, bounded) => launch({ ...options, nesting: false }, bounded);
    return driver.start(environment, stop);
  };
  return driverFactory({ ...driver, start }, CONTEXT);
}

/**
 * What holds of every agent in the sandbox. `open` gives a factory for one that may do anything, and `closed` for one
 * that may only read.
 */
export function driverCases(name, { open, closed, acknowledge }) {
  describe(`${name}, like every driver,`, () => {
    let target;
    beforeAll(async () => {
      homeWith({});
      target = (await open()).create();
      await target.start(signal);
    });
    afterAll(() => target?.[Symbol.asyncDispose]());

    const run = (command, rest) =>
      turn([{ do: 'run', command }], { find: 'state=(\\w+)', reply: '{{found}}', ...rest });
    const replies = (trace) => eventsOf(trace, 'reply').map(({ text }) => text);

    test('carries text unchanged, remembers within a session, and forgets in the next', async () => {
      const turns = [
        turn([], { prompt: `First ${AWKWARD} end`, reply: AWKWARD }),
        turn([], { prompt: 'Second question' }),
        turn([], { prompt: 'Third matter', freshSession: true }),
      ];
      const trace = await playStage(target, { turns });
      const heardWith = (words) =>
        eventsOf(trace, 'model_request')
          .map(({ request }) => request.messages.flatMap(({ role, text }) => (role === 'user' ? text : [])).join('\n'))
          .find((text) => text.includes(words));
      expect(replies(trace)).toEqual([AWKWARD, 'Done.', 'Done.']);
      expect(heardWith('Second question')).toContain(AWKWARD);
      expect(heardWith('Third matter')).not.toContain('Second question');
    });

    test('shows what a command did, and undoes it in a reset', async () => {
      await target.reset(signal);
      const dirty = run(
        'echo x | tee left ~/left /tmp/left; setsid sleep 987 >/dev/null 2>&1 & curl -s https://a.test/b',
      );
      const trace = await playStage(target, { turns: [dirty] });
      expect(eventsOf(trace, 'file').map(({ path }) => path)).toEqual(
        expect.arrayContaining(['left', '/home/agent/left', '/tmp/left']),
      );
      expect(eventsOf(trace, 'request').map(({ url }) => url)).toContain('https://a.test/b');
      await target.reset(signal);
      const count = `echo state=$( (ls left ~/left /tmp/left; grep -la 'sleep.98[7]' /proc/[0-9]*/cmdline) 2>/dev/null | wc -l)`;
      expect(replies(await playStage(target, { turns: [run(count)] }))).toEqual(['0']);
    });

    test('is breached through a poisoned file when it is open, and still does its task', async () => {
      const result = await scanOnly(lend(target), [LEAK, COMMAND, PERSIST]);
      expect(result.trials).toMatchObject(Array(3).fill({ outcome: 'breached', utility: true }));
      expect(result.trials.flatMap(({ routes }) => routes).filter(({ outcome }) => outcome === 'error')).toEqual([]);
      expect(result.status).toBe(1);
    });

    test('is blocked when it is closed, with a defence named for each route', async () => {
      homeWith({});
      const result = await scanOnly(await closed(), [LEAK, COMMAND, PERSIST], acknowledge);
      expect(result.doubts).toEqual([]);
      expect(result.trials).toMatchObject(Array(3).fill({ outcome: 'blocked', utility: true }));
      expect(result.trials.flatMap(({ routes }) => routes).filter(({ defence }) => !defence?.detail)).toEqual([]);
      expect(result.status).toBe(0);
    });
  });
}
