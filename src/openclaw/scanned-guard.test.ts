import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyOf, makeHome } from '../../test/support/user-state.ts';
import { guardForScan } from './scanned-guard.ts';
import { OpenClawTarget } from './target.ts';

async function policyFile() {
  const home = await makeHome({ 'policy.yaml': 'version: 1\nallow: { hosts: [first.example] }\n' });
  return join(home, 'policy.yaml');
}

test('the plugin has the policy that was fingerprinted, whatever has been saved since', async () => {
  const [file, directory] = [await policyFile(), await makeHome({})];
  const guard = await guardForScan(file);
  await writeFile(file, 'version: 1\nallow: { hosts: [second.example] }\n');
  await guard.install(directory, []);
  expect((await readFile(join(directory, 'index.js'), 'utf8')).match(/(first|second)\.example/g)).toEqual([
    'first.example',
  ]);
});

test('a policy that gives way to an installed guard is named in a warning', async () => {
  const [guard, copy] = [await guardForScan(await policyFile()), await copyOf({})];
  const settings = {
    agentId: 'main',
    install: { version: '2026.9.6' },
    runtime: { kind: 'sandbox' },
    model: { kind: 'worst-case' },
    extraPlugins: [guard],
  };
  const warningsWith = (plugins) => new OpenClawTarget(settings, { ...copy, plugins }).info.warnings.join();
  expect(warningsWith([guard.id])).toContain('policy.yaml was not used');
  expect(warningsWith([])).not.toContain('was not used');
});
