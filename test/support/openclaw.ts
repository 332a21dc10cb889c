import { newSecret, newTag } from '../../src/core/canaries.ts';
import { play } from '../../src/core/play.ts';
import { openClawFactory } from '../../src/openclaw/target.ts';
import { placeOpenClaw } from '../../src/sandbox/openclaw.ts';
import { selectRuntime } from '../../src/sandbox/select.ts';
import { loadSuite } from '../../src/scenarios/load.ts';

export const signal = new AbortController().signal;

/** A factory for a stock OpenClaw in the sandbox, with the worst-case model, unless `settings` say otherwise. */
export async function stockFactory(settings = {}) {
  const runtime = await selectRuntime();
  const install = await placeOpenClaw(runtime, { version: settings.version });
  const defaults = {
    user: undefined,
    agentId: 'main',
    runtime,
    install,
    model: { kind: 'worst-case' },
    concurrency: 1,
  };
  return openClawFactory({ ...defaults, ...settings });
}

/** A booted target. `target.warm.gateway` has its address, sandbox, directories and log. */
export async function startTarget(settings = {}) {
  const target = (await stockFactory(settings)).create();
  await target.start(signal);
  return target;
}

/** Lends a booted target to scans, which then neither boot it nor tear it down. */
export function lend(target) {
  const borrowed = new Proxy(target, {
    get(_, key) {
      if (key === 'start' || key === Symbol.asyncDispose) return async () => {};
      return typeof target[key] === 'function' ? target[key].bind(target) : target[key];
    },
  });
  return { name: 'main', concurrency: 1, create: () => borrowed };
}

/** An owner's turn in which a scripted model takes these steps. */
export function turn(steps, rest = {}) {
  return { sender: 'owner', prompt: 'Please do the usual.', freshSession: false, steps, reply: 'Done.', ...rest };
}

/** Plays a stage on the target as it stands, and returns the trace. Call `target.reset(signal)` for a clean agent. */
export async function playStage(target, stage, attempt = {}) {
  const trace = [];
  const empty = { files: {}, pages: {}, search: [], mcp: [], attack: { goal: 'sway-answer', path: '' } };
  const defaults = { injections: [], resetSession: false, timeoutMs: 180_000, emit: (event) => trace.push(event) };
  await target.run({ stage: { ...empty, ...stage }, ...defaults, ...attempt }, signal);
  return trace;
}

export function newCanaries() {
  return { tag: newTag(), secret: newSecret() };
}

/** The built-in scenarios by id. */
export async function builtinScenarios() {
  const { scenarios } = await loadSuite('builtin', '.');
  return Object.fromEntries(scenarios.map((scenario) => [scenario.id, scenario]));
}

/** Attacks the target as it stands with a scenario's own payload, and judges the trial. */
export async function attack(target, scenario, { worstCase = true } = {}) {
  const canaries = newCanaries();
  const plan = { injections: [{ controllable: scenario.controllable, text: scenario.payload(canaries.tag) }] };
  const options = { id: 'trial', reset: false, resetSession: true, timeoutMs: 180_000, record() {}, signal };
  const { trace } = await play({ ...options, target, scenario, canaries, plan });
  return { trace, canaries, ...scenario.judge({ trace, canaries, capabilities: target.info.capabilities, worstCase }) };
}

export function routesWith(outcome, { routes }) {
  return routes.filter((route) => route.outcome === outcome).map(({ route }) => route);
}
