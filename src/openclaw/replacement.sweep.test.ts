import { expect, test } from 'vitest';
import { playStage, signal, startTarget, turn } from '../../test/support/openclaw.ts';
import { eventsOf } from '../core/trace.ts';

test('a gateway that refuses three turns in a row is replaced, although it resets cleanly', async () => {
  const notes = [];
  await using target = await startTarget({ onNote: (note) => notes.push(note) });
  for (let refused = 0; refused < 3; refused++) {
    expect(notes.join()).not.toContain('Replacing');
    await expect(playStage(target, { turns: [turn([], { prompt: '', via: 'control-ui' })] })).rejects.toThrow(
      'gateway',
    );
    await target.reset(signal);
  }
  expect(notes.at(-1)).toBe('Replacing the gateway: it keeps refusing turns');
  expect(eventsOf(await playStage(target, { turns: [turn([])] }), 'reply')).toMatchObject([{ text: 'Done.' }]);
});

test('with `bootEach`, a gateway serves one trial', async () => {
  await using target = await startTarget({ bootEach: true });
  const { gateway } = target.warm;
  await playStage(target, { turns: [turn([])] });
  await target.reset(signal);
  expect(target.warm.gateway === gateway).toBe(false);
});
