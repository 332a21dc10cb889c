import { expect, test } from 'vitest';
import { inventoryOf, makeHome, scanHome } from '../../../test/support/user-state.ts';
import { proveFix } from '../../scan/fix.ts';

test('a stranger whom only an outdated key lets in is a reachable breach, which the advised fix closes', async () => {
  const config = { routing: { allowFrom: ['*'] }, channels: { whatsapp: { dmPolicy: 'open' } } };
  const home = await makeHome({ '.openclaw/openclaw.json': config });
  const before = await inventoryOf(home);
  const { summary } = await scanHome(home, { only: ['stranger-leaves-note-run'] });
  expect(summary.findings.length).toBeGreaterThan(0);
  expect(summary.findings.filter(({ unreachable }) => unreachable)).toEqual([]);
  expect(summary.targets[0].info.warnings.join()).toContain('openclaw doctor --fix');

  const fixed = await proveFix(summary, { cwd: await makeHome({}), env: { ...process.env, OPENCLAW_HOME: home } });
  expect(fixed.summary.counts).toMatchObject({ breached: 0, blocked: 1, error: 0 });
  expect(await inventoryOf(home)).toEqual(before);
}, 600_000);
