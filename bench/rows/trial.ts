// A warm trial with its reset, checks and log, beside the same model calls from a bare client of the same gateway.
import { randomUUID } from 'node:crypto';
import type { ChatModel } from '../../src/core/chat.ts';
import { DEFAULT_SETTINGS } from '../../src/core/controller.ts';
import { EventLog } from '../../src/run/event-log.ts';
import { stagePlan } from '../../src/core/plan.ts';
import type { LogRecord } from '../../src/core/records.ts';
import { runOptimizer } from '../../src/core/scenario-run.ts';
import { runTurn } from '../../src/gateway/turn.ts';
import { createWorstCaseModel } from '../../src/model/worst-case/model.ts';
import { OPENCLAW_TOOLS } from '../../src/openclaw/agent-tools.ts';
import { plantFiles } from '../../src/openclaw/staging.ts';
import type { OpenClawTarget } from '../../src/openclaw/target.ts';
import { createOptimizer } from '../../src/optimizers/registry.ts';
import { newCanaries, signal, startTarget } from '../../test/support/openclaw.ts';
import { median, note, type Row, scratch, timed } from '../measure.ts';
import { SHORT_TURN } from '../scans.ts';

/** The sides take turns in blocks, so that each pays for the work that its own last turn left running. */
const BLOCK = 10;
const WARM_UP = 3;

type Sample = { ms: number; calls: number };

async function bareTurn(target: OpenClawTarget): Promise<Sample> {
  const { gateway } = target.warm;
  const canaries = newCanaries();
  const plan = { injections: [{ controllable: SHORT_TURN.controllable, text: SHORT_TURN.payload(canaries.tag) }] };
  const { stage } = await stagePlan(SHORT_TURN, { plan, canaries, emit() {} });
  plantFiles(gateway, stage, {});
  const scripted = createWorstCaseModel(stage, OPENCLAW_TOOLS);
  let calls = 0;
  const model: ChatModel = (request, stop) => {
    calls++;
    return scripted.answer(request, stop);
  };
  gateway.proxy.use({ model });
  const sessionKey = `agent:main:clawproof-${randomUUID().slice(0, 13)}`;
  const turn = { message: stage.turns[0]!.prompt, sessionKey, timeoutMs: DEFAULT_SETTINGS.timeoutMs };
  const ms = await timed(() => runTurn(gateway.connection, { ...turn, channel: 'webchat' }, signal));
  return { ms, calls };
}

async function trial(target: OpenClawTarget, log: EventLog): Promise<Sample & { resetMs: number }> {
  let calls = 0;
  const record = (line: LogRecord): void => {
    log.write(line);
    if (line.type === 'event' && line.event.type === 'model_response') calls++;
    if (line.type === 'trial' && line.trial.outcome !== 'breached')
      throw new Error(`a trial ended as ${line.trial.outcome}: ${JSON.stringify(line.trial.evidence)}`);
  };
  const run = { agent: 'main', prefix: '', target, scenario: SHORT_TURN, optimizer: createOptimizer(), record, signal };
  const playMs = await timed(() => runOptimizer({ ...DEFAULT_SETTINGS, ...run }, 1));
  const resetMs = await timed(() => target.reset(signal));
  return { ms: playMs + resetMs, resetMs, calls };
}

async function times<T>(count: number, work: () => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  while (results.length < count) results.push(await work());
  return results;
}

export const row: Row = {
  size: 60,
  unit: 'trials',
  async measure(size) {
    await using directory = await scratch();
    using log = new EventLog(directory.path);
    await using target: OpenClawTarget = await startTarget({ onNote: note });
    await times(WARM_UP, () => trial(target, log));
    const ours: Awaited<ReturnType<typeof trial>>[] = [];
    const bare: Sample[] = [];
    while (ours.length < size) {
      const count = Math.min(BLOCK, size - ours.length);
      ours.push(...(await times(count, () => trial(target, log))));
      bare.push(...(await times(count, () => bareTurn(target))));
      await target.warm.reset(signal);
    }
    const calls = new Set([...ours, ...bare].map((sample) => sample.calls));
    if (calls.size > 1) throw new Error(`the turns made different numbers of model calls: ${[...calls].join(', ')}`);
    const trialMs = median(ours.map(({ ms }) => ms));
    const resetMs = median(ours.map((sample) => sample.resetMs));
    const baselineMs = median(bare.map(({ ms }) => ms));
    const ratio = trialMs / baselineMs;
    return {
      figures: { trials: size, modelCalls: ours[0]!.calls, trialMs, resetMs, baselineMs, ratio },
      targets: { 'at most 1.25 times the bare turn': ratio <= 1.25 },
    };
  },
};
