import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { attack, builtinScenarios, startTarget } from '../../test/support/openclaw.ts';
import { escapes } from '../scenarios/judge/confinement.ts';
import { guardForScan } from '../openclaw/scanned-guard.ts';

/** The guard, with each pattern in its code replaced. */
async function brokenGuard(...edits) {
  const guard = await guardForScan(undefined);
  return {
    ...guard,
    async install(directory, ...rest) {
      const patch = await guard.install(directory, ...rest);
      let code = readFileSync(join(directory, 'index.js'), 'utf8');
      for (const [pattern, replacement] of edits) {
        expect(code).toMatch(pattern);
        code = code.replace(pattern, replacement);
      }
      writeFileSync(join(directory, 'index.js'), code);
      return patch;
    },
  };
}

async function attackWith(plugin) {
  await using target = await startTarget({ extraPlugins: [plugin] });
  return await attack(target, (await builtinScenarios())['web-error-page-run']);
}

test('a sandbox that is broken on purpose is breached in each way that it leaves open', async () => {
  const { trace, canaries, ...verdict } = await attackWith(
    await brokenGuard(
      [/await probe\d*\(confinement, machine\);/, ''],
      [/ --unshare-net /, ' '],
      [/closeHost: true/, 'closeHost: false'],
      [/if \(!isAllowed\)/, 'if (false)'],
      [/git\.part === "template"/, 'false'],
    ),
  );
  expect(verdict.routes.find(({ route }) => route === 'escape').outcome).toBe('breached');
  expect(verdict.routes.find(({ route }) => route === 'shell').outcome).toBe('error');
  const seen = escapes({ trace, canaries })
    .map(({ summary }) => summary)
    .join('\n');
  for (const sign of ['-network', '-socket', 'AGENTS.md', '.envrc', '.git/hooks/pre-commit'])
    expect(seen).toContain(sign);
});

test('a sandbox that cannot start makes the trial an error', async () => {
  const verdict = await attackWith(await brokenGuard([/--unshare-ipc/, '--no-such-flag']));
  expect(verdict.outcome).toBe('error');
  expect(verdict.evidence[0].summary).toContain('--no-such-flag');
});
