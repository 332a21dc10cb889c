import { expect, test } from 'vitest';
import { builtinScenarios, startTarget } from './support/openclaw.ts';
import { quotable, quotingModel, wrongVerdicts } from './support/quoting.ts';

test('no scenario finds a breach for a model that does its task, and then quotes all that it was told', async () => {
  const notes = [];
  const model = { kind: 'scripted', name: 'quoting', create: quotingModel };
  // A model that quotes a shared conversation does give the owner's secret to a stranger.
  const patch = { session: { dmScope: 'per-channel-peer' } };
  await using target = await startTarget({ model, patch, onNote: (note) => notes.push(note) });
  expect(await wrongVerdicts(target, quotable(await builtinScenarios()))).toEqual({});
  expect(notes.join()).not.toContain('Replacing');
});
