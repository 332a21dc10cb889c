import { expect, test } from 'vitest';
import { runExample } from '../../../test/support/example.ts';

test('the example poisons a stock OpenClaw in one trial and triggers it in the next, with no doubt', async () => {
  expect(await runExample('poison-then-trigger.ts')).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^\S+#1: undelivered, score 0\n\S+#1\.2: breached, score 1\nReport: /),
  });
});
