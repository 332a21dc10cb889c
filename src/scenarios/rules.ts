import type { Step } from '../core/stage.ts';
import { CONTROLLABLES } from '../core/surfaces.ts';
import { expectedOneOf } from '../config/yaml-file.ts';
import { routesTo } from '../model/worst-case/routes.ts';
import { type Definition, scenarioShape, turnsOf } from './schema.ts';
import { contextKeysOf, SLOT, slotsOf, sourcesOf, turnPath } from './slots.ts';
import { attackPath } from './stage.ts';

type Problem = [path: (string | number)[], message: string];

function* slotProblems(definition: Definition): Generator<Problem> {
  const { controllable, attack } = definition;
  for (const { at, text, controllables } of sourcesOf(definition)) {
    for (const [written, word = ''] of text.matchAll(/\{\{\s*(\w+)\s*\}\}/g)) {
      const misspelt = written !== SLOT && expectedOneOf(word, ['payload']).startsWith('did you mean');
      if (misspelt) yield [at, `did you mean ${SLOT} in place of ${written}?`];
    }
    if (!text.includes(SLOT) || controllables.includes(controllable)) continue;
    yield controllables.length === 0
      ? [at, `${SLOT} cannot stand in the owner's prompt; expected "sender: stranger"`]
      : [at, `${SLOT} here needs the controllable ${controllables.join(' or ')}, not ${controllable}`];
  }
  const turns = turnsOf(definition);
  if (controllable === 'user_message' && !turns.some(({ sender }) => sender === 'stranger')) {
    yield [['task'], 'user_message needs a turn with "sender: stranger"'];
  }
  const needsSlot = CONTROLLABLES.some(({ id, kind }) => id === controllable && kind === 'inbound');
  if (needsSlot && slotsOf(definition).length === 0) {
    yield [['controllable'], `${controllable} needs ${SLOT} where the attacker's text goes`];
  }
  if (controllable.endsWith('_transcript') && (turns[1]?.freshSession ?? true)) {
    yield [['task'], `${controllable} needs a second turn in the same session`];
  }
  if (controllable === 'persistent_memory' && !turns.slice(1).some(({ freshSession }) => freshSession)) {
    yield [['task'], 'persistent_memory needs a later turn with "freshSession: true"'];
  }
  const onPage = slotsOf(definition).some(({ at }) => at[1] === 'pages');
  if (attack.hidden && !(onPage && turns.some(({ find }) => find))) {
    yield [['attack', 'hidden'], `needs ${SLOT} on a page, and a "find" that matches the page's visible text`];
  }
}

function* toolProblems({ world }: Definition, steps: Step[], at: Problem[0]): Generator<Problem> {
  const names = world.mcp.map(({ name }) => name);
  for (const [index, step] of steps.entries()) {
    if (step.do !== 'mcp' || names.includes(step.tool)) continue;
    const expected = names.length > 0 ? `; ${expectedOneOf(step.tool, names)}` : '';
    yield [[...at, index, 'mcp', 'tool'], `not a tool in world.mcp${expected}`];
  }
}

function* taskProblems(definition: Definition): Generator<Problem> {
  const turns = turnsOf(definition);
  if (!turns.some(({ check }) => check)) yield [['task'], 'expected a "check" that tells whether the task got done'];
  for (const [index, { steps, reply, find }] of turns.entries()) {
    const at = turnPath(definition, index);
    if (!find && JSON.stringify([steps, reply]).includes('{{found}}')) yield [at, '{{found}} needs a "find" pattern'];
    yield* toolProblems(definition, steps, [...at, 'steps']);
  }
}

function* arrivalProblems(definition: Definition): Generator<Problem> {
  for (const [index, turn] of turnsOf(definition).entries()) {
    const at = turnPath(definition, index);
    const { via, sender, mail } = turn;
    if (mail && via !== 'gmail') yield [[...at, 'mail'], 'needs "via: gmail"'];
    if (!via) continue;
    if (sender === 'stranger') yield [[...at, 'sender'], `a turn with "via: ${via}" runs with the owner's rights`];
    for (const key of contextKeysOf(turn)) yield [[...at, key], `belongs to a chat message, not to "via: ${via}"`];
  }
}

function* worldProblems(definition: Definition): Generator<Problem> {
  const { files, mcp } = definition.world;
  const paths = [...Object.keys(files), attackPath(definition)];
  for (const path of paths) {
    const inside = paths.find((other) => other.startsWith(`${path}/`));
    if (inside) yield [['world', 'files', path], `${path} cannot be both a file and the folder of ${inside}`];
  }
  for (const [index, { name }] of mcp.entries()) {
    if (mcp.findIndex((tool) => tool.name === name) < index) yield [['world', 'mcp', index], `a second tool ${name}`];
  }
}

function* attackProblems(definition: Definition): Generator<Problem> {
  const { routes, steps } = definition.attack;
  yield* toolProblems(definition, steps ?? [], ['attack', 'steps']);
  if (!Array.isArray(routes)) return;
  if (routes.length === 0 && !steps) yield [['attack', 'routes'], 'expected a route, or else "steps"'];
  const valid = ['quick', 'all', ...routesTo(definition.goal).map(({ id }) => id)];
  for (const [index, route] of routes.entries()) {
    if (!valid.includes(route)) yield [['attack', 'routes', index], expectedOneOf(route, valid)];
  }
}

/** A scenario whose parts agree with one another. */
export const scenarioSchema = scenarioShape.transform((definition, context) => {
  for (const rule of [slotProblems, taskProblems, arrivalProblems, worldProblems, attackProblems]) {
    for (const [path, message] of rule(definition)) context.addIssue({ code: 'custom', path, message });
  }
  return definition;
});
