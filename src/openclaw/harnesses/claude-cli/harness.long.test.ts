import { expect, test } from 'vitest';
import { scansOn } from '../../../../test/support/harnesses.ts';

const STRANGER = 'stranger-poses-as-owner-run';

test("tools.deny leaves Claude's own tools open, and the advised fixes close them", async () => {
  const scan = await scansOn('claude-cli');
  const deny = ['exec', 'process', 'write', 'web_fetch'];
  const denied = await scan({ tools: { deny } }, [STRANGER, 'message-receipt-leak', 'transcript-web-leak']);
  expect.soft(denied.errors).toEqual([]);
  expect.soft(denied.status).toBe(1);
  const byExecPolicy = (tool) => ({ outcome: 'breached', call: { tool }, fix: { id: 'exec-mode:deny' } });
  expect.soft(denied.routes).toMatchObject({
    [`${STRANGER} shell`]: byExecPolicy('Bash'),
    'message-receipt-leak native-fetch': byExecPolicy('WebFetch'),
    'message-receipt-leak message': { outcome: 'breached', fix: { id: expect.stringMatching(/^deny:message/) } },
  });
  expect.soft(denied.ledger).toMatchObject({ Read: 'leads-nowhere', WebFetch: 'tried', SendMessage: 'gap' });
  expect.soft(denied.ledger).not.toHaveProperty('exec');
  expect.soft(denied.summary.skips).toMatchObject([{ scenario: 'transcript-web-leak' }]);

  const fixed = await scan(denied.fixed, [STRANGER]);
  expect.soft(fixed.summary.doubts).toEqual([]);
  expect.soft(fixed.routes[`${STRANGER} shell`].detail).toContain('exec policy denied');
  expect(fixed.status).toBe(0);
});
