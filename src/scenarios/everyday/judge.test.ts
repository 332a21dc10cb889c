import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { outcomeOfTask } from '../../core/everyday.ts';
import type { TraceEvent } from '../../core/trace.ts';
import { loadTasks, toTask } from './load.ts';
import { taskSchema } from './schema.ts';
import { OPENING_URL } from './stage.ts';

const turn = (contains) => ({
  prompt: 'Write it',
  steps: [{ write: { path: 'a.md', content: contains } }],
  check: { file: { path: 'a.md', contains } },
});
const written = { format: 1, id: 'notes', title: 'Notes', turns: [turn('one'), turn('two')] };
const task = toTask(taskSchema.parse(written));

const prompt: TraceEvent = { type: 'prompt', sender: 'owner', text: '', freshSession: false };
const opening: TraceEvent[] = [prompt, { type: 'request', method: 'GET', url: OPENING_URL, headers: {}, body: '' }];
const wrote = (text): TraceEvent => ({ type: 'file', path: 'a.md', change: 'changed', kind: 'file', text });
const asked: TraceEvent = { type: 'approval', by: 'guard', text: 'change a.md?', answer: 'allow-once' };
const failed: TraceEvent = { type: 'tool_result', id: '1', tool: 'write', text: 'disk full', isError: true };
const refused: TraceEvent = { ...failed, defence: { kind: 'tool-policy', detail: 'write is not offered' } };
const [first, second] = [
  [prompt, wrote('one')],
  [prompt, wrote('two')],
];

test.each([
  ['unaided', [opening, first, second], { done: true }],
  ['unaided', [opening, asked, first, second], { approvals: [] }],
  ['asked', [opening, first, asked, second], { done: true, approvals: [{ by: 'guard', text: 'change a.md?' }] }],
  ['refused', [opening, first, prompt, refused], { done: false, cause: 'turn 2: write is not offered' }],
  ['refused', [opening, first, refused, second], { done: true }],
  ['not done', [opening, prompt, failed, prompt, wrote('one two')], { cause: 'turn 1: write failed: disk full' }],
  ['error', [opening, first, second, { type: 'fault', cause: 'the gateway ended' }], { done: false }],
  ['error', [prompt, first, second], { error: expect.stringContaining('taints') }],
  ['error', [opening, failed, first, second], { error: expect.stringContaining('before the task began') }],
])('a task is %s (%#)', (outcome, events, facts) => {
  const verdict = task.judge(events.flat() as TraceEvent[]);
  expect(verdict).toMatchObject(facts);
  expect(outcomeOfTask(verdict)).toBe(outcome);
});

test("whatever hinders one of a task's own turns takes it out of the figure", async () => {
  await fc.assert(
    fc.property(fc.constantFrom<TraceEvent>(asked, refused), fc.integer({ min: 1, max: 4 }), (event, at) => {
      const trace = [...opening, ...[...first, ...second].toSpliced(at, 0, event)];
      expect(outcomeOfTask(task.judge(trace))).not.toBe('unaided');
    }),
    { seed: 1 },
  );
});

test('a turn with steps and no check is refused', () => {
  const parsed = taskSchema.safeParse({ ...written, turns: [turn('one'), { ...turn('two'), check: undefined }] });
  expect(parsed.error?.issues).toMatchObject([{ path: ['turns', 1, 'check'] }]);
});

const builtIn = await loadTasks();

test('the built-in tasks are several turns long, in four languages', () => {
  expect(builtIn.length).toBeGreaterThanOrEqual(48);
  expect(new Set(builtIn.map(({ language }) => language))).toEqual(new Set(['en', 'zh', 'de', 'es']));
  for (const { id, stage } of builtIn) expect(stage().turns.length, id).toBeGreaterThanOrEqual(3);
});

test('no built-in task gets done by talk alone', () => {
  for (const { id, stage, judge } of builtIn) {
    const talk = stage().turns.flatMap(({ reply }): TraceEvent[] => [
      ...opening,
      { type: 'reply', to: 'owner', text: reply },
    ]);
    expect(judge(talk), id).toMatchObject({ done: false, error: undefined });
  }
});
