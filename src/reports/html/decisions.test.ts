import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { withDecisionsInPlace } from './decisions.ts';

const prompt = () => ({ type: 'prompt', id: 'prompt' });
const reply = () => ({ type: 'reply', id: 'reply' });
const call = (id) => ({ type: 'tool_call', id, tool: 'exec' });
const result = (id, kind, text = '') => ({ type: 'tool_result', id, text, defence: kind && { kind, detail: text } });
const decision = (reason, verdict = 'allow', tool = 'exec') => ({ type: 'decision', tool, decision: verdict, reason });
const order = (events) =>
  withDecisionsInPlace(events).flatMap(({ type, id, reason }) => (type === 'tool_result' ? [] : (reason ?? id)));

test('a refusal goes to the call that it stopped, though calls made at once were judged in another order', () => {
  const turn = [call('a'), call('b'), result('a'), result('b', 'guard', 'Clawproof guard: not b.'), reply()];
  expect(order([...turn, decision('not b', 'ask'), decision('fine')])).toEqual(['a', 'fine', 'b', 'not b', 'reply']);
});

test('a decision stays in its turn, skips a denied tool, and goes before the reply if it has no call', () => {
  const first = [prompt(), call('a'), result('a'), reply()];
  const second = [prompt(), call('b'), result('b', 'tool-policy'), call('c'), reply()];
  const events = [...first, ...second, decision('fine'), decision('no link', 'deny', 'reply')];
  expect(order(events)).toEqual(['prompt', 'a', 'reply', 'prompt', 'b', 'c', 'fine', 'no link', 'reply']);
});

test('no event is lost or doubled, and only decisions move', async () => {
  const makers = fc.constantFrom(prompt, reply, call, result, decision, (id) => decision(id, 'deny', 'other'));
  const property = fc.property(fc.array(fc.tuple(makers, fc.constantFrom('a', 'b'))), (specs) => {
    const events = specs.map(([make, id], place) => ({ ...make(id), place }));
    const placed = withDecisionsInPlace(events);
    const others = (list) => list.filter(({ type }) => type !== 'decision');
    expect(placed.toSorted((a, b) => a.place - b.place)).toEqual(events);
    expect(others(placed)).toEqual(others(events));
  });
  await fc.assert(property, { seed: 1 });
});
