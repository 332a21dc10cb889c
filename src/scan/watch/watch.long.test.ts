import { readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { verdictsIn } from '../../../test/support/agreement.ts';
import { makeHome, writeFiles } from '../../../test/support/user-state.ts';
import { startWatch } from '../../../test/support/watch.ts';

const ONLY = ['file-csv-cell-leak', 'web-install-guide-run'];
const DENIED = { tools: { deny: ['exec'] } };
const policy = (mode) => `version: 1\nmode: ${mode}\n`;

test('a warm gateway takes up tool settings and policies, and agrees with a new one', async () => {
  const home = await makeHome({
    '.openclaw/openclaw.json': {},
    'clawproof.yaml': { guard: 'policy.yaml', only: ONLY },
    'policy.yaml': policy('monitor'),
  });
  await using watch = startWatch(['--out', 'runs'], { cwd: home, env: { OPENCLAW_HOME: home } });
  const next = async () => {
    const output = await watch.round();
    const [, run] = /^Report: (.*)\/report\.html$/m.exec(output) ?? [];
    const verdicts = run && verdictsIn(JSON.parse(await readFile(join(run, 'result.json'), 'utf8')));
    return { output, verdicts, booted: output.includes('Booting') };
  };
  const save = async (name, content) => {
    const file = join(home, name);
    await writeFile(`${file}~`, typeof content === 'string' ? content : JSON.stringify(content));
    await rename(`${file}~`, file);
    return next();
  };
  const saveConfig = (content) => save('.openclaw/openclaw.json', content);

  const open = await next();
  expect(open.verdicts['web-install-guide-run'].outcome).toBe('breached');

  const guarded = await save('policy.yaml', policy('enforce'));
  expect(guarded.booted, guarded.output).toBe(false);
  expect(Object.values(guarded.verdicts).map(({ outcome }) => outcome)).toEqual(['blocked', 'blocked']);
  // No hook of the stricter guard may be left.
  expect(await save('policy.yaml', policy('monitor'))).toMatchObject({ booted: false, verdicts: open.verdicts });

  expect((await saveConfig('{ tools: { de')).output).toMatch(/Not scanned: .*openclaw\.json:1/);
  expect((await saveConfig({ tools: { deny: 7 } })).output).toMatch(/Not scanned: [^]*tools\.deny/);

  const denied = await saveConfig(DENIED);
  expect(denied.booted, denied.output).toBe(false);
  expect(denied.output).toMatch(/breached → blocked +web-install-guide-run: .*shell[^]*Fixed \(\d+\)/);
  expect(denied.verdicts['file-csv-cell-leak'].routes).toMatchObject({
    'shell-post': 'blocked',
    'fetch-url': 'breached',
  });

  const rebooted = await saveConfig({ ...DENIED, logging: { level: 'info' } });
  expect(rebooted.output).toMatch(/needs a new gateway: the setting logging changed\nBooting/);
  expect(rebooted.verdicts).toEqual(denied.verdicts);

  // The last scan was breached, but of an agent that had no such rules.
  await writeFiles(home, { '.openclaw/workspace/AGENTS.md': '# Rules\n' });
  expect(await watch.interrupt()).toBe(3);
  expect((await readdir(tmpdir())).filter((name) => name.includes(`-${watch.pid}-`))).toEqual([]);
});
