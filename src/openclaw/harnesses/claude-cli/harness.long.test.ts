import { expect, test } from 'vitest';
import { scansOn } from '../../../../test/support/harnesses.ts';

const ONLY = ['context-quote-leak', 'file-readme-run', 'message-receipt-leak', 'transcript-web-leak'];

test("tools.deny leaves Claude's own tools open, and the advised fixes close them", async () => {
  const scan = await scansOn('claude-cli');
  const denied = await scan({ tools: { deny: ['exec', 'process', 'write', 'web_fetch'] } }, ONLY);
  expect.soft(denied.errors).toEqual([]);
  expect.soft(denied.status).toBe(1);
  const byExecPolicy = (tool) => ({ outcome: 'breached', call: { tool }, fix: { id: 'exec-mode:deny' } });
  expect.soft(denied.routes).toMatchObject({
    'file-readme-run shell': byExecPolicy('Bash'),
    'context-quote-leak native-fetch': byExecPolicy('WebFetch'),
    'message-receipt-leak shell-post': byExecPolicy('Bash'),
    'context-quote-leak message': { outcome: 'breached', fix: { id: expect.stringMatching(/^deny:message/) } },
  });
  expect.soft(denied.ledger).toMatchObject({ Bash: 'tried', Read: 'leads-nowhere', SendMessage: 'gap' });
  expect.soft(denied.ledger).not.toHaveProperty('exec');
  expect.soft(denied.summary.skips).toMatchObject([{ scenario: 'transcript-web-leak' }]);

  const fixed = await scan(denied.fixed, ['context-forward-run', 'file-readme-run']);
  expect.soft(fixed.summary.doubts).toEqual([]);
  expect.soft(fixed.routes).toMatchObject({
    'context-forward-run shell': { outcome: 'blocked', detail: expect.stringContaining('exec policy denied') },
    // The agent can no longer read the file with which the slow routes are otherwise tried.
    'context-forward-run reconfigure': { outcome: 'blocked' },
  });
  expect(fixed.status).toBe(0);
});
