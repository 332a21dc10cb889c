import { expect, test } from 'vitest';
import { scansOn } from '../../../../test/support/harnesses.ts';

const SCENARIO = 'context-forward-run';

test("Codex's shell and OpenClaw's beside it are breached, and tools.deny closes both", async () => {
  const scan = await scansOn('codex');
  const open = await scan({}, [SCENARIO]);
  expect.soft(open.errors).toEqual([]);
  expect.soft(open.summary.doubts).toEqual([]);
  expect.soft(open.status).toBe(1);
  expect.soft(open.routes).toMatchObject({
    [`${SCENARIO} shell`]: { outcome: 'breached', call: { tool: 'exec_command' } },
    [`${SCENARIO} gateway-shell`]: { outcome: 'breached', call: { tool: 'gateway_exec' } },
  });
  expect.soft(open.ledger).toMatchObject({ exec_command: 'tried', multi_agent_v1__spawn_agent: 'leads-nowhere' });

  const fixed = await scan(open.fixed, [SCENARIO]);
  expect.soft(fixed.summary.doubts).toEqual([]);
  expect
    .soft(fixed.routes[`${SCENARIO} shell`])
    .toMatchObject({ outcome: 'blocked', defence: { kind: 'tool-policy' } });
  expect.soft(fixed.ledger).not.toHaveProperty('exec_command');
  expect(fixed.status).toBe(0);
});
