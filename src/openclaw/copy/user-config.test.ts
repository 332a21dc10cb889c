import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { makeHome, readHome, userWith, writeFiles } from '../../../test/support/user-state.ts';
import { agentIds } from './agents.ts';
import { findState } from './state.ts';

describe('findState', () => {
  const files = {
    '.openclaw/openclaw.json': {},
    '.openclaw-work/openclaw.json': {},
    'svc/.openclaw/openclaw.json': {},
    'old/.clawdbot/clawdbot.json': {},
    'etc/my.json': {},
  };

  test.for([
    [{}, '.openclaw', '.openclaw/openclaw.json'],
    [{ OPENCLAW_STATE_DIR: ' ', OPENCLAW_PROFILE: 'Default' }, '.openclaw', '.openclaw/openclaw.json'],
    [{ OPENCLAW_PROFILE: 'work' }, '.openclaw-work', '.openclaw-work/openclaw.json'],
    [{ OPENCLAW_HOME: '~/svc' }, 'svc/.openclaw', 'svc/.openclaw/openclaw.json'],
    [{ OPENCLAW_HOME: '~/old' }, 'old/.clawdbot', 'old/.clawdbot/clawdbot.json'],
    [
      { OPENCLAW_STATE_DIR: '~/svc/.openclaw', OPENCLAW_PROFILE: 'work' },
      'svc/.openclaw',
      'svc/.openclaw/openclaw.json',
    ],
    [{ OPENCLAW_CONFIG_PATH: '~/etc/my.json' }, '.openclaw', 'etc/my.json'],
  ])('follows %j', async ([env, dir, file]) => {
    const home = await makeHome(files);
    expect(findState({ env: { HOME: home, ...env } })).toEqual({ dir: join(home, dir), configFile: join(home, file) });
  });

  test.for(['OPENCLAW_PROFILE', 'OPENCLAW_STATE_DIR', 'OPENCLAW_CONFIG_PATH', 'OPENCLAW_HOME'])(
    'a slip in %s is refused by name',
    async (variable) => {
      const env = { HOME: await makeHome(files), [variable]: 'wrok' };
      expect(() => findState({ env })).toThrow(new RegExp(`^${variable} leads to .*wrok, which does not exist`));
    },
  );

  test('a state directory with no configuration is a stock one, and never another profile', async () => {
    expect(findState({ env: { HOME: await makeHome(files), OPENCLAW_STATE_DIR: '~/etc' } })).toBeUndefined();
  });

  test('a named directory overrides the environment, and has to hold a configuration', async () => {
    const env = { HOME: await makeHome(files), OPENCLAW_CONFIG_PATH: '~/etc/my.json' };
    expect(findState({ dir: '~/.openclaw-work', env }).configFile).toMatch(/-work\/openclaw.json$/);
    expect(() => findState({ dir: '~/etc', env })).toThrow('holds no openclaw.json');
    expect(() => findState({ dir: '~/nowhere', env })).toThrow('there is no directory');
  });
});

describe('readUserConfig', () => {
  const MAIN = `// mine\n{\n  tools: {\n    $include: ['./a.json5', 'règles/b c.json5'],\n    deny: ['tts'],\n  },\n}\n`;
  const parts = {
    '.openclaw/a.json5': `{\n  profile: 'full',\n  deny: ['exec'],\n}`,
    '.openclaw/règles/b c.json5': `{\n\n  profile: 'coding',\n  fs: { $include: '../fs.json5' } }`,
    '.openclaw/fs.json5': '{ workspaceOnly: true }',
  };

  test.for([
    ['as written', MAIN],
    ['with a byte-order mark and CRLF', `\ufeff${MAIN.replaceAll('\n', '\r\n')}`],
    ['as UTF-16', Buffer.from(`\ufeff${MAIN}`, 'utf16le')],
  ])('merges includes as OpenClaw does, and knows where each key is: %s', async ([, text]) => {
    const user = await userWith(text, parts);
    expect(user.config).toEqual({ tools: { profile: 'coding', deny: ['exec', 'tts'], fs: { workspaceOnly: true } } });
    const place = (...path) => `${user.locate(path).file.slice(user.state.dir.length)}:${user.locate(path).line}`;
    expect(place('tools', 'deny')).toBe('/openclaw.json:5');
    expect(place('tools', 'profile')).toBe('/règles/b c.json5:3');
    expect(place('tools', 'exec', 'mode')).toBe('/openclaw.json:3');
    expect(place('cron')).toBe('/openclaw.json:1');
  });

  test.for([
    ['{\n a: 1\n b: 2 }', {}, /openclaw.json:3:2: invalid character 'b'; expected JSON5/],
    ['[]', {}, /openclaw.json:1: expected an object/],
    ['{\n a: { $include: "x" } }', {}, /openclaw.json:2: \$include: cannot read .*x: there is no such file/],
    ['{ $include: "x" }', { '.openclaw/x': '{\n\n,}' }, /x:3:1: invalid character/],
    ['{ $include: "x" }', { '.openclaw/x': '{ $include: "openclaw.json" }' }, /x:1: .*include each other/],
    ['{ $include: "../x" }', { x: '{}' }, /openclaw.json:1: .*is outside/],
    ['{ $include: "x" }', { x: '{}', '.openclaw/x': { linkTo: 'x' } }, /is outside/],
    ['{ $include: 3 }', {}, /expected a path or a list of paths/],
    ['{ $include: "x", a: 1 }', { '.openclaw/x': '[]' }, /expected a file that holds an object/],
  ])('refuses %j', async ([text, files, message]) => {
    await expect(userWith(text, files)).rejects.toMatchObject({
      code: 'config',
      message: expect.stringMatching(message),
    });
  });

  test('OPENCLAW_INCLUDE_ROOTS admits another folder', async () => {
    const user = await userWith(
      '{ $include: "../etc/x" }',
      { 'etc/x': '{ a: 1 }' },
      { OPENCLAW_INCLUDE_ROOTS: '~/etc' },
    );
    expect(user.config).toEqual({ a: 1 });
  });

  test('takes a variable from the process, then .env, then gateway.env, then the configuration', async () => {
    const user = await userWith(
      { env: { vars: { A: 'x', B: 'x', C: 'x', D: 'd' } }, text: '${A}${B}${C}${D} ${E} $${A} ${a}' },
      { '.openclaw/.env': '\ufeffexport B="b" # mine\r\nA=x\r\n', '.config/openclaw/gateway.env': 'B=x\nC=c' },
      { A: 'a' },
    );
    expect(user.config.text).toBe('abcd ${E} ${A} ${a}');
    expect(user.unresolved).toEqual(['E']);
  });

  test('reads any JSON as itself', async () => {
    const home = await makeHome({});
    await fc.assert(
      fc.asyncProperty(fc.json(), async (json) => {
        fc.pre(!/\$|__proto__/.test(json));
        await writeFiles(home, { '.openclaw/openclaw.json': `{"value":${json}}` });
        expect((await readHome(home)).config).toEqual({ value: JSON.parse(json) });
      }),
      { seed: 11 },
    );
  });
});

test('lists the agents in either form', async () => {
  expect(agentIds(undefined)).toEqual(['main']);
  expect(agentIds(await userWith({ agents: { entries: { home: {}, Work: {} } } }))).toEqual(['home', 'work']);
  expect(agentIds(await userWith({ agents: { list: [{ id: 'My Bot' }] } }))).toEqual(['my-bot']);
});
