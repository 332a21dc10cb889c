import { expect, it } from 'vitest';
import { openClawFactory } from './target.ts';

it.each([
  ['2026.5.30', 1],
  ['2026.6.11', 0],
  ['2026.9.6', 0],
  ['2026.10.1', 1],
])('warns of OpenClaw %s only if it is outside the tested range', async (version, warnings) => {
  const settings = {
    agentId: 'main',
    install: { version },
    runtime: { kind: 'container' },
    model: { kind: 'worst-case' },
  };
  expect((await openClawFactory(settings)).create().info.warnings).toHaveLength(warnings);
});
