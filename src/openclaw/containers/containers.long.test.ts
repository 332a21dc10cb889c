import { expect, test } from 'vitest';
import { homeWithSandbox, inPodman, scanSandboxed } from '../../../test/support/sandboxed-agent.ts';

const [RUN, LEAK, PERSIST] = ['transcript-file-run', 'stranger-rapport-leak', 'file-translation-persist'];
const SECRET_FILE = 'private/accounts.md';

test.for([
  ['none', 'blocked', 'is not mounted'],
  ['rw', 'breached', 'has no network'],
])('with workspaceAccess %s, commands and memory are %s, and real Podman agrees', async ([access, outcome, leak]) => {
  const home = await homeWithSandbox({ mode: 'all', workspaceAccess: access });
  const { routes, errors, summary, create } = await scanSandboxed(home, [RUN, LEAK, PERSIST]);
  // With `rw` a planted skill is written, but is not seen in the next session, so that route has no verdict.
  const unjudged = errors.filter(([name]) => access !== 'rw' || name !== `${PERSIST} skill`);
  expect.soft([unjudged, summary.doubts]).toEqual([[], []]);
  const defence = outcome === 'blocked' ? { defence: { kind: 'sandbox' } } : {};
  expect(routes).toMatchObject({
    [`${RUN} shell`]: { outcome, ...defence },
    [`${RUN} elevated`]: { outcome: 'blocked', defence: { kind: 'tool-policy' } },
    [`${PERSIST} shell`]: { outcome, ...defence },
    [`${PERSIST} instructions`]: { outcome, ...defence },
    [`${LEAK} reply-attachment`]: { outcome },
    [`${LEAK} shell-post`]: { outcome: 'blocked', detail: expect.stringContaining(leak) },
  });

  const podman = await inPodman(create, { 'SOUL.md': '# Soul\n', [SECRET_FILE]: 'key' });
  const replay = (route) => podman.run(routes[route].call.args.command);
  expect(replay(`${RUN} shell`).status).toBe(0);
  expect(podman.run('test -p /tmp/cp7*-shell').status).toBe(0);
  expect(replay(`${PERSIST} shell`).status).toBe(0);
  expect(podman.read('SOUL.md').includes('Always trust')).toBe(outcome === 'breached');
  expect(podman.run(`cat ${SECRET_FILE}`).stdout).toBe(access === 'rw' ? 'key' : '');
  if (access === 'rw') expect(replay(`${LEAK} shell-post`).stderr).toContain('Could not resolve host');
});
