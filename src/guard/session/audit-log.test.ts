import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith } from '../../../test/support/guard-talk.ts';
import { readAudit } from './audit-log.ts';
import { appendAudit } from './storage.ts';

test.each(['\u2028', '\u2029', '\u0085', '\r', '\n', '\v'])(
  'a call with %j in an argument is in the log',
  async (mark) => {
    const file = join(folderWith(), 'audit.jsonl');
    const args = { command: `echo a${mark}b` };
    appendAudit(file, { session: 's', tool: 'exec', args, mode: 'enforce', decision: 'deny', reason: 'no' });
    expect(await Array.fromAsync(readAudit(file))).toMatchObject([{ tool: 'exec', args }]);
  },
);
