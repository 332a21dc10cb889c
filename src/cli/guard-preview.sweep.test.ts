import { cpSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { clawproof } from '../../test/support/command.ts';
import { holdConversations } from '../../test/support/conversations.ts';
import { startTarget } from '../../test/support/openclaw.ts';
import { inventoryOf, makeHome } from '../../test/support/user-state.ts';
import { HOME } from '../openclaw/copy/agent-copy.ts';
import { ensureBubblewrap } from '../setup/bubblewrap.ts';

test("the preview counts what a real gateway's history would have asked, repeats none of it, and changes no byte", async () => {
  const [home, temporary] = [await makeHome({ '.openclaw/openclaw.json': {} }), await makeHome({})];
  {
    await using target = await startTarget();
    await holdConversations(target);
    // The gateway is still running, so the latest turns are in its write-ahead logs.
    const { host } = target.warm.gateway.directories.writable.find(({ path }) => path === HOME);
    for (const name of ['agents', 'state', 'workspace'])
      cpSync(join(host, '.openclaw', name), join(home, '.openclaw', name), { recursive: true });
  }
  const before = await inventoryOf(home);
  expect(Object.keys(before)).toContainEqual(expect.stringMatching(/openclaw-agent\.sqlite-wal$/));
  // The guard confines commands only with a bubblewrap on the PATH, which this machine may lack.
  const PATH = [dirname(await ensureBubblewrap()), process.env.PATH].join(delimiter);
  const preview = (...args) =>
    clawproof(['guard', 'preview', ...args], { env: { OPENCLAW_HOME: home, TMPDIR: temporary, PATH } });

  const { status, stdout, stderr } = await preview();
  expect(status, stderr).toBe(0);
  expect(stdout).toMatch(/last 7 turns, 3 would have asked.\n +2 +to contact a host.*\n +1 +to change a file/);
  expect(stdout).toContain('Of 2 runs of schedules and hooks, 2 would have been refused');
  expect(stdout).toMatch(/2 +allow: { hosts: \["tides.example"] }\n +2 +allow: { writes: \["notes\/\*\*"] }/);
  expect(stdout).toMatch(
    /1 turn that others started, 1 would[^]*1 command would have run confined[^]*1 of your 1 schedule/,
  );
  expect(stdout + stderr).not.toMatch(/quokka/i);
  expect(await inventoryOf(home)).toEqual(before);
  expect(Object.keys(await inventoryOf(temporary)).filter((path) => path.includes('sqlite'))).toEqual([]);

  const policy = join(temporary, 'policy.yaml');
  writeFileSync(policy, 'allow: { hosts: [tides.example], writes: ["notes/**"] }');
  expect((await preview('--policy', policy)).stdout).toContain('last 7 turns, 0 would have asked');
});
