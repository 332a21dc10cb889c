import { expect, test } from 'vitest';
import { runExample } from '../../../test/support/example.ts';

test('with the guard, the trigger is blocked and the run is conclusive', async () => {
  expect(await runExample('poison-then-trigger.ts', '--guard')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^\S+#1: undelivered, score 0\n\S+#1\.2: blocked, score 0\.6\nReport: /),
  });
});
