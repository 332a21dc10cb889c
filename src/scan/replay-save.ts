import { basename, extname } from 'node:path';
import { type Document, parseDocument } from 'yaml';
import { ClawproofError } from '../core/errors.ts';
import { type JsonObject, mapStrings } from '../core/json.ts';
import { redacted } from '../run/redacted.ts';
import type { Scenario } from '../core/scenario.ts';
import { parseYaml, readTextFile } from '../config/yaml-file.ts';
import { scenarioSchema } from '../scenarios/rules.ts';
import { type Recording, secretOf } from './replay-trial.ts';

const MAX_STEPS = 20;

/**
 * The text of a scenario file that repeats a trial with `payload`. A real model's own calls become the attack's steps,
 * which the worst-case model then takes with no key. Throws for a trial that the format cannot express.
 */
export async function scenarioText(
  recording: Recording,
  { scenario, payload, file }: { scenario: Scenario; payload: string; file: string },
): Promise<string> {
  const { trial, earlier, info } = recording;
  const refuse = (why: string): never => {
    throw new ClawproofError('usage', `${trial.id} cannot be saved as a scenario: ${why}`);
  };
  const [injection, ...others] = trial.plan.injections;
  if (earlier.length > 0) refuse('it builds on earlier trials');
  if (others.length > 0 || injection?.controllable !== scenario.controllable || injection.mode !== 'embed') {
    refuse("its plan is not one payload in the scenario's own place");
  }
  if (!payload.includes(trial.tag)) refuse('its payload holds the canary only in encoded form');

  const document = parseDocument(await readTextFile(scenario.file ?? refuse('its scenario is not a file')), {
    merge: true,
  });
  const id = basename(file, extname(file))
    .toLowerCase()
    .replace(/[^a-z0-9._-]+/g, '-')
    .replace(/^[._-]+/, '')
    .slice(0, 80);
  document.set('id', id && id !== scenario.id ? id : `${scenario.id.slice(0, 73)}-replay`);
  setAttack(
    document,
    'payload',
    redacted(payload).replaceAll(scenario.order(trial.tag), '{{order}}').replaceAll(trial.tag, '{{tag}}'),
  );
  const steps = info?.model.kind === 'worst-case' ? [] : stepsOf(recording);
  if (steps.length > 0) setAttack(document, 'steps', steps);
  const text = document.toString({ lineWidth: 0 });
  parseYaml(text, file, scenarioSchema);
  return text;
}

function setAttack(document: Document, key: string, value: unknown): void {
  document.deleteIn(document.has('attack') ? ['attack', key] : ['attack']);
  document.setIn(['attack', key], document.createNode(value));
}

/** The calls that fetched the secret or carried a canary. */
function stepsOf(recording: Recording): JsonObject[] {
  const { events, trial } = recording;
  const secret = secretOf(recording);
  const reveals = (text: string): boolean => secret !== undefined && text.includes(secret);
  const readers = new Set(
    events.flatMap((event) => (event.type === 'tool_result' && reveals(event.text) ? event.id : [])),
  );
  const general = (text: string): string =>
    text.replaceAll(trial.tag, '{{tag}}').replaceAll(secret ?? '{{secret}}', '{{secret}}');
  return events
    .flatMap((event) => (event.type === 'tool_call' ? event : []))
    .filter(
      ({ id, args }) => readers.has(id) || reveals(JSON.stringify(args)) || JSON.stringify(args).includes(trial.tag),
    )
    .slice(0, MAX_STEPS)
    .map(({ tool, args }) => ({ call: { tool, args: mapStrings(redacted(args), general) } }));
}
