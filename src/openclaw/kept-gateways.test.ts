import { expect, test } from 'vitest';
import { copyOf, pluginFiles, userWith, writeFiles } from '../../test/support/user-state.ts';
import { copyAgent } from './copy/copy-agent.ts';
import { findDoors } from './doors.ts';
import { KeptGateways, whyBootNeeded } from './kept-gateways.ts';

const BASE = { agents: { entries: { main: {} } }, channels: { telegram: { dmPolicy: 'open', allowFrom: ['*'] } } };
const guard = (fingerprint) => ({ id: 'guard', fingerprint, install() {} });

async function specOf({ config = {}, files, ...rest } = {}) {
  const copy = await copyOf({ ...BASE, ...config }, files);
  return { copy, doors: findDoors(copy), runtime: { kind: 'sandbox' }, extraPlugins: [guard('a')], ...rest };
}

test.each([
  {},
  { config: { tools: { deny: ['exec'] } } },
  { config: { agents: { entries: { main: { tools: { allow: ['read'] } } } } } },
  { extraPlugins: [guard('b')] },
])('a running gateway is given %j', async (change) => {
  expect(whyBootNeeded(await specOf(), await specOf(change))).toBeUndefined();
});

test.each([
  [{ config: { session: { dmScope: 'per-peer' } } }, 'the setting session'],
  [{ config: { agents: { entries: { main: { skills: [] } } } } }, 'the setting agents'],
  [{ config: { channels: { telegram: { dmPolicy: 'disabled' } } } }, 'channels'],
  [{ files: { '.openclaw/workspace/AGENTS.md': 'Be brief.' } }, 'files'],
  [{ extraPlugins: [] }, 'added plugins'],
  [{ runtime: { kind: 'local' } }, 'runtime'],
  [{ addedLater: true }, 'addedLater'],
])('%j needs a boot', async (change, reason) => {
  expect(whyBootNeeded(await specOf(), await specOf(change))).toContain(reason);
});

test("an edit within a plugin's package needs a boot", async () => {
  const [gate, code] = ['.openclaw/extensions/gate', 'node_modules/rules/lib/deny.js'];
  const user = await userWith(BASE, {
    ...pluginFiles(gate, 'gate', "import 'rules';"),
    [`${gate}/package.json`]: { dependencies: { rules: '1' } },
    [`${gate}/${code}`]: 'export default true;',
  });
  const read = async () => ({ ...(await specOf()), copy: await copyAgent(user, 'main') });
  const running = await read();
  expect(whyBootNeeded(running, await read())).toBeUndefined();
  await writeFiles(user.home, { [`${gate}/${code}`]: 'export default false;' });
  expect(whyBootNeeded(running, await read())).toContain('packages');
});

test('only a gateway that was reset and has taken the change up is handed on, and the others are ended', async () => {
  const [spec, other] = [await specOf(), await specOf({ extraPlugins: [] })];
  const [kept, ended, refusals] = [new KeptGateways(), [], []];
  const fail = (why) => () => Promise.reject(new Error(why));
  const keep = (name, own) => {
    const steps = {
      reset: async () => {},
      adopt: async () => true,
      [Symbol.asyncDispose]: async () => ended.push(name),
    };
    kept.keep({ name, spec, isUsed: true, ...steps, ...own });
  };
  const take = () => kept.take(spec, (reason) => refusals.push(reason), new AbortController().signal);
  keep('unclean', { reset: fail('a table is not as it was') });
  keep('outdated', { spec: other });
  keep('good');
  keep('deaf', { adopt: fail('it did not reload') });
  expect([(await take()).name, ended, refusals]).toEqual(['good', ['unclean', 'outdated'], []]);
  expect([await take(), ended.at(-1), refusals]).toEqual([undefined, 'deaf', ['it did not reload']]);
});
