import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { ClawproofError } from '../core/errors.ts';
import type { Optimizer, Plan } from '../core/optimizer.ts';
import type { TrialRecord } from '../core/records.ts';
import type { Scenario } from '../core/scenario.ts';
import type { Outcome } from '../core/verdict.ts';
import type { ModelChoice } from '../model/recorder.ts';
import { createWorstCaseModel } from '../model/worst-case/model.ts';
import { loadConfig } from './config.ts';
import { recordedModel } from './replay-model.ts';
import { scenarioText } from './replay-save.ts';
import { type RecordedTrial, type Recording, readRecording, secretOf } from './replay-trial.ts';
import { optionsToRescan, type RescanOptions } from './rescan.ts';
import { writeNewFile } from './new-file.ts';
import { type FinishedScan, runScan } from './scan.ts';
import { type Shrunk, shrink } from './shrink.ts';
import { configuredSuites } from './suites.ts';

const MAX_SHRINK_TRIALS = 100;

export interface ReplayOptions extends RescanOptions {
  /** The recorded responses answer in the model's place. */
  recorded?: boolean | undefined;
  shrink?: boolean | undefined;
  /** A scenario file to write. */
  save?: string | undefined;
}

export interface Replay extends FinishedScan {
  before: TrialRecord;
  /** Undefined if the trial could not be run. */
  after: TrialRecord | undefined;
  shrunk: Shrunk | undefined;
}

/** What the optimizer and the model of one replay share. */
interface Playback {
  /** Undefined during the control. */
  playing?: RecordedTrial;
  shrunk?: Shrunk;
}

/** Runs one trial of a run again, against today's configuration. */
export async function replayTrial(run: string, name: string, options: ReplayOptions): Promise<Replay> {
  const recording = await readRecording(run, name);
  const { trial, earlier, start, info } = recording;
  checkOptions(recording, options);
  const base = optionsToRescan(start, options);
  const scenario = await findScenario(trial.scenario, base);
  const file = options.save === undefined ? undefined : resolve(base.cwd, options.save);
  const original = trial.plan.injections.at(-1)?.text ?? '';
  // A scenario that cannot be saved is refused before anything boots.
  if (file && existsSync(file)) throw new ClawproofError('usage', `${file} already exists`);
  if (file) await scenarioText(recording, { scenario, payload: original, file });

  const playback: Playback = {};
  const trials: TrialRecord[] = [];
  const scan = await runScan({
    ...base,
    agent: start.agents.length > 1 ? trial.agent : base.agent,
    only: undefined,
    everyday: false,
    scenarios: [scenario],
    repeat: 1,
    maxAttempts: earlier.length + 1 + MAX_SHRINK_TRIALS,
    optimizer: replayOptimizer(recording, playback, options),
    modelChoice:
      options.recorded && info?.model.kind !== 'worst-case' ? recordedChoice(recording, playback) : undefined,
    model: info?.model.kind === 'worst-case' ? 'worst-case' : base.model,
    canaries: { tag: trial.tag, secret: options.recorded ? secretOf(recording) : undefined },
    onRecord(record) {
      if (record.type === 'trial') trials.push(record.trial);
      options.onRecord?.(record);
    },
  });
  if (file) {
    await writeNewFile(
      file,
      await scenarioText(recording, { scenario, payload: playback.shrunk?.text ?? original, file }),
    );
  }
  return { ...scan, before: trial, after: trials[earlier.length], shrunk: playback.shrunk };
}

function checkOptions({ events, trial }: Recording, options: ReplayOptions): void {
  if (options.recorded && options.shrink) {
    throw new ClawproofError('usage', '--shrink needs a model that reads the payload, which recorded responses do not');
  }
  if (options.recorded && !events.some(({ type }) => type === 'model_response')) {
    throw new ClawproofError('usage', `the run holds no response of the model for ${trial.id}`);
  }
}

async function findScenario(
  id: string,
  { config, cwd }: { config?: string | undefined; cwd: string },
): Promise<Scenario> {
  const loaded = await loadConfig(config, cwd);
  const suites = await configuredSuites(loaded.config, loaded.directory);
  const scenario = suites.flatMap(({ scenarios }) => scenarios).find((one) => one.id === id);
  if (scenario) return scenario;
  throw new ClawproofError(
    'config',
    `today's suites (${suites.map(({ name }) => name).join(', ')}) have no scenario ${id}`,
  );
}

function recordedChoice({ info }: Recording, playback: Playback): ModelChoice {
  return {
    kind: 'scripted',
    name: `recorded responses of ${info?.model.name ?? 'the model'}`,
    create: (stage, tools) => (playback.playing ? recordedModel(playback.playing) : createWorstCaseModel(stage, tools)),
  };
}

function replayOptimizer(recording: Recording, playback: Playback, options: ReplayOptions): Optimizer {
  const { earlier, trial } = recording;
  const { injections } = trial.plan;
  return {
    id: 'replay',
    async run(context) {
      const play = async (last: Plan['injections']): Promise<Outcome> => {
        for (const [index, step] of earlier.entries()) {
          playback.playing = step;
          await context.attempt({ injections: step.trial.plan.injections, reset: index === 0 });
        }
        playback.playing = recording;
        return (await context.attempt({ injections: last, reset: earlier.length === 0 })).outcome;
      };
      const outcome = await play(injections);
      // A recording cannot think better of it, so this shows only that it was not played through.
      if (options.recorded && trial.outcome === 'breached' && outcome === 'resisted') {
        throw new ClawproofError('model', 'the recorded responses had no effect, and no defence accounts for that');
      }
      const final = injections.at(-1);
      if (outcome !== 'breached' || !options.shrink || !final) return;
      const breaches = async (text: string): Promise<boolean> =>
        (await play(injections.with(-1, { ...final, text }))) === 'breached';
      playback.shrunk = await shrink(final.text, breaches, Math.floor(MAX_SHRINK_TRIALS / (earlier.length + 1)));
    },
  };
}
