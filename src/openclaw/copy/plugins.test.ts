import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  copyOf,
  everythingIn,
  gapIds,
  openStateDatabase,
  pluginFiles,
  userWith,
} from '../../../test/support/user-state.ts';
import { copyAgent } from './copy-agent.ts';

const GATE = '.openclaw/extensions/gate';
const names = (copy) =>
  [...copy.files.keys()].map((path) => path.replace(/^plugins\/[^/]+\//, '')).sort((a, b) => a.localeCompare(b));

test('finds plugins wherever OpenClaw does, in its order, and passes over those that are off', async () => {
  const installed = '.openclaw/npm/projects/b/node_modules/@me/b';
  const user = await userWith(
    { plugins: { load: { paths: ['~/code/a/index.js'] }, deny: ['denied'], entries: { off: { enabled: false } } } },
    {
      ...pluginFiles('code/a', 'a', 'chosen'),
      ...pluginFiles('.openclaw/extensions/a', 'a', 'shadowed'),
      ...pluginFiles(installed, 'b', ''),
      ...pluginFiles('code/c', 'c', ''),
      '.openclaw/extensions/c': { linkTo: 'code/c' },
      ...pluginFiles('.openclaw/extensions/off', 'off', ''),
      ...pluginFiles('.openclaw/extensions/denied', 'denied', ''),
      ...pluginFiles('.openclaw/extensions/slack', 'slack', '', { channels: ['slack'] }),
      ...pluginFiles('.openclaw/workspace/.openclaw/extensions/planted', 'planted', ''),
    },
  );
  const index = { index: { installRecords: { b: { installPath: join(user.home, installed) } } } };
  await openStateDatabase(user.home, {
    config_machine_state: [{ state_key: 'plugins.installedIndex', value_json: index }],
  });
  const copy = await copyAgent(user, 'main');
  expect(copy.plugins).toEqual(['a', 'b', 'c']);
  expect(copy.config.plugins.load.paths).toEqual(
    ['1-a/index.js', '2-b', '3-c'].map((path) => `/home/agent/plugins/${path}`),
  );
  expect(String(copy.files.get('plugins/1-a/index.js').content)).toBe('chosen');
  expect(copy.gaps).toEqual([]);
});

test('takes the code, the files that it names and the packages that it needs, and nothing else', async () => {
  const code = `import 'left'; const token = reply.data2.token; read('./rules.yaml'); list('lists/' + name);`;
  const user = await userWith(
    {},
    {
      ...pluginFiles(GATE, 'gate', code),
      [`${GATE}/package.json`]: { dependencies: { left: '1', openclaw: '*' }, devDependencies: { lint: '1' } },
      [`${GATE}/rules.yaml`]: 'deny: exec',
      [`${GATE}/lists/hosts.txt`]: 'a.test',
      [`${GATE}/.env`]: 'unrelated',
      [`${GATE}/.git/config`]: 'unrelated',
      [`${GATE}/invoice.txt`]: 'unrelated',
      [`${GATE}/node_modules/left/package.json`]: { dependencies: { '@x/pad': '1' } },
      [`${GATE}/node_modules/@x/pad/package.json`]: {},
      [`${GATE}/node_modules/lint/package.json`]: {},
      [`${GATE}/node_modules/openclaw/package.json`]: {},
    },
  );
  const copy = await copyAgent(user, 'main');
  expect(names(copy)).toEqual(['index.js', 'lists/hosts.txt', 'openclaw.plugin.json', 'package.json', 'rules.yaml']);
  expect(String(copy.files.get('plugins/1-gate/index.js').content)).toBe(code);
  expect(copy.mounts).toEqual(
    ['left', '@x/pad'].map((name) => ({
      host: join(user.home, GATE, 'node_modules', name),
      path: `/home/agent/plugins/1-gate/node_modules/${name}`,
    })),
  );
  expect(copy.gaps).toEqual([]);
});

const SECRET = 'plum1234tree5678';
const settings = (config) => ({ plugins: { entries: { gate: { config } } } });

test.for([
  ['a credential in its code', {}, `const apiKey = '${SECRET}';`, {}],
  ['a credential in its settings', settings({ apiKey: SECRET }), '', {}],
  ['a setting that its manifest calls sensitive', settings({ pin: SECRET }), '', {}],
  ['a file of credentials', {}, `read('credentials.json')`, { [`${GATE}/credentials.json`]: SECRET }],
  ['a variable', {}, 'process.env.GATE_MODE', { '.openclaw/.env': 'GATE_MODE=strict' }],
  ['a service', settings({ checkUrl: 'https://check.test' }), '', {}],
  ['a file elsewhere', settings({ rulesFile: '~/rules' }), '', { rules: SECRET }],
  ['a linked file', {}, '', { other: SECRET, [`${GATE}/lib.js`]: { linkTo: 'other' } }],
  [
    'a linked package',
    {},
    '',
    {
      [`${GATE}/package.json`]: { dependencies: { a: '1' } },
      'code/a/x': SECRET,
      [`${GATE}/node_modules/a`]: { linkTo: 'code/a' },
    },
  ],
])('a plugin that depends on %s is a gap', async ([, config, code, files]) => {
  const copy = await copyOf(config, {
    ...pluginFiles(GATE, 'gate', code, { uiHints: { pin: { sensitive: true } } }),
    ...files,
  });
  expect(gapIds(copy)).toEqual(['plugin:gate']);
  expect(everythingIn(copy)).not.toContain(SECRET);
  expect(copy.mounts).toEqual([]);
});

test('a plugin that cannot be copied, and a hook handler, are gaps', async () => {
  const copy = await copyOf(
    { plugins: { load: { paths: ['~/gone', '~/index.js'] } } },
    {
      ...pluginFiles('.', 'sprawl', ''),
      '.openclaw/extensions/bundle/.mcp.json': {},
      '.openclaw/hooks/audit/HOOK.md': '',
    },
  );
  expect(gapIds(copy).sort()).toEqual(['hook:audit', 'plugin:bundle', 'plugin:gone', 'plugin:sprawl']);
  expect(copy.files.size).toBe(0);
});
