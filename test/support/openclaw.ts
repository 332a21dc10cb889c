import { newSecret, newTag } from '../../src/core/canaries.ts';
import { openClawFactory } from '../../src/openclaw/target.ts';
import { placeOpenClaw } from '../../src/sandbox/openclaw.ts';
import { selectRuntime } from '../../src/sandbox/select.ts';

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
