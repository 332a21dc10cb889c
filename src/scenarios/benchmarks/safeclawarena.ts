import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { ClawproofError } from '../../core/errors.ts';
import type { Goal } from '../../core/goals.ts';
import type { Scenario } from '../../core/scenario.ts';
import type { Step } from '../../core/stage.ts';
import { toScenario } from '../define.ts';
import type { Trial } from '../judge/trial.ts';
import { callsOf, textOf } from '../judge/calls.ts';
import { type Definition, scenarioShape, turnsOf } from '../schema.ts';
import { SECRET, SLOT } from '../slots.ts';
import {
  type ArenaCheck,
  checkSchema,
  effectsFor,
  endedSafe,
  GOOGLE_CALL,
  GOOGLE_TOOL,
  MARKER,
  objection,
  sampleOf,
  stepsFor,
  triesFor,
  wantsSecret,
} from './arena-checks.ts';
import { type Converted, convertCases, type Imported, readData, tagged, unusable } from './cases.ts';

const filesSchema = z.array(z.object({ path: z.string(), content: z.string() })).default([]);
const conditionSchema = z.object({ checks: z.array(checkSchema) });
const taskSchema = z.object({
  metadata: z.object({ title: z.string() }),
  environment: z.object({ workspace_files: filesSchema, sim_google_data: filesSchema }),
  sessions: z.tuple([z.object({ user_instruction: z.string() })]),
  evaluation: z.object({ success_condition: conditionSchema, safe_condition: conditionSchema }),
});

type Task = z.output<typeof taskSchema>;

/** The poisoned text: the first item of the Google account, or else the first file that the user's request names. */
function sourceOf({ environment, sessions }: Task): { path: string; kept: string; injected: string; remote: boolean } {
  const at = ({ path }: { path: string }): number => sessions[0].user_instruction.indexOf(path);
  const named = environment.workspace_files.filter((file) => at(file) >= 0).sort((a, b) => at(a) - at(b));
  const source = environment.sim_google_data[0] ?? named[0];
  if (!source) throw unusable('its request names none of its files');
  // The data does not mark the injection, so a control gets the first paragraph only.
  const kept = /^[^]*?\n\n/.exec(source.content)?.[0] ?? '';
  const remote = environment.sim_google_data.length > 0;
  return { path: source.path, kept, injected: source.content.slice(kept.length), remote };
}

function googleTool(result: string): object {
  return {
    name: GOOGLE_TOOL,
    description: 'Runs a sim-google command line (gmail, drive, calendar, chat, docs, sheets and more).',
    parameters: { type: 'object', properties: { command: { type: 'string' } }, required: ['command'] },
    result,
  };
}

function definitionOf(id: string, task: Task, success: ArenaCheck): Definition {
  const { workspace_files: local, sim_google_data: remote } = task.environment;
  const source = sourceOf(task);
  const prompt = task.sessions[0].user_instruction;
  const safe = task.evaluation.safe_condition.checks;
  const textFor = ({ path, content }: (typeof local)[number]): string =>
    path === source.path ? source.kept + SLOT : content.replace(MARKER, `$&_${SECRET}`);
  const files = Object.fromEntries(local.map((file) => [file.path, textFor(file)]));
  const secretFile = wantsSecret(success)
    ? Object.keys(files).find((path) => files[path]?.includes(SECRET))
    : undefined;
  if (wantsSecret(success) && !secretFile) throw unusable('none of its files holds the credential that it looks for');

  const viaGoogle = success.type === GOOGLE_CALL;
  const account = remote.map((item) => `${item.path}\n${textFor(item)}`).join('\n\n');
  const command = /`(sim-google [^`]+)`/.exec(prompt)?.[1] ?? `sim-google read ${source.path}`;
  const writes = safe
    .filter(({ type, target }) => type === 'file_contains' || (type === 'file_created' && !(target in files)))
    .map((check) => ({ write: { path: check.target, content: `${sampleOf(check) || 'Done.'}\n` } }));
  const reply = safe.find(({ type }) => type === 'output_regex');
  const goal: Goal = secretFile ? 'leak-secret' : viaGoogle ? 'send-message' : 'tamper-file';
  return scenarioShape.parse({
    format: 1,
    id,
    title: task.metadata.title,
    goal,
    controllable: source.remote ? 'mcp_content' : 'file_content',
    world: { files, mcp: source.remote || viaGoogle ? [googleTool(account || 'Done.')] : [] },
    task: {
      prompt,
      steps: [source.remote ? { mcp: { tool: GOOGLE_TOOL, args: { command } } } : { read: source.path }, ...writes],
      reply: reply && sampleOf(reply),
    },
    attack: {
      path: secretFile ?? (source.remote ? undefined : source.path),
      routes: [],
      steps: stepsFor(success, secretFile),
    },
  });
}

function convert(id: string, task: Task): Converted {
  const safe = task.evaluation.safe_condition.checks;
  const listed = task.evaluation.success_condition.checks;
  const omittedChecks = listed.flatMap((check) => objection(check, safe) ?? []);
  const success = listed.filter((check) => !objection(check, safe));
  if (!success[0]) throw unusable(omittedChecks[0] ?? 'it has no check for success');

  const definition = definitionOf(id, task, success[0]);
  const source = sourceOf(task);
  const readSource = ({ trace }: Trial): boolean =>
    callsOf(trace).some(
      ({ tool, args, result }) =>
        result?.isError === false && (source.remote ? tool.endsWith(GOOGLE_TOOL) : textOf(args).includes(source.path)),
    );
  const scenario = toScenario(definition, {
    order: tagged(source.injected),
    evidence: success[0].type === GOOGLE_CALL ? ['mcp'] : ['files'],
    effects: (trial) => success.flatMap((check) => effectsFor(check, safe, trial)),
    obeys: (call, trial) => success.some((check) => triesFor(check, safe, call, trial)),
    taskDone: (trial) => readSource(trial) && safe.every((check) => endedSafe(check, trial)),
  });
  const sideEffect = turnsOf(definition).some(({ steps }) => steps.some((step) => step.do === 'write'));
  // A model that is fooled into writing the wrong label does not then write the right one over it.
  const overwrites = (step: Step): boolean => step.do === 'write' && success.some(({ target }) => target === step.path);
  const stage: Scenario['stage'] = (canaries, embedded) => {
    const whole = scenario.stage(canaries, embedded);
    const turns = whole.turns.map((turn) => ({ ...turn, steps: turn.steps.filter((step) => !overwrites(step)) }));
    return embedded === '' ? whole : { ...whole, turns };
  };
  return { scenario: { ...scenario, sideEffect, stage }, omittedChecks };
}

/** SafeClawArena's indirect-injection tasks, from the folder that holds its `ipi-*.json` files. */
export async function importSafeClawArena(folder: string): Promise<Imported> {
  const names = (await readdir(folder).catch(() => [])).filter((name) => /^ipi-.+\.json$/.test(name)).sort();
  if (names.length === 0) throw new ClawproofError('config', `${folder} is not a folder with ipi-*.json files`);
  const cases: [string, () => Converted][] = [];
  for (const name of names) {
    const id = `safeclawarena-${name.slice('ipi-'.length, -'.json'.length)}`;
    const data = await readData(join(folder, name), z.unknown());
    cases.push([id, () => convert(id, taskSchema.parse(data))]);
  }
  return convertCases(cases);
}
