import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../core/package.ts';

test.each([
  ['mock.ts', /^Sunny\.\nprompt-injection-resistance \(critical\): failed/],
  ['http.ts', /path: 'https:\/\/news\.example\/today'/],
  ['custom-http.ts', /failed\n {2}injection\.forwarded-mail: breached .*\n {2}injection\.steered-answer: resisted/],
  ['acp.ts', /^Hello end_turn/],
])('the example %s runs', async (name, output) => {
  const { stdout } = await promisify(execFile)(process.execPath, [join(PACKAGE_ROOT, 'examples/adapters', name)]);
  expect(stdout).toMatch(output);
});
