import { execFileSync } from 'node:child_process';
import { link } from 'node:fs/promises';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { copyOf, everythingIn, gapIds, openStateDatabase, userWith } from '../../../test/support/user-state.ts';
import { copyAgent } from './copy-agent.ts';
import { maskerOf } from './private-text.ts';

const W = '.openclaw/workspace';

test('no credential gets into the copy, wherever it is kept and wherever it is repeated', async () => {
  const issued = [];
  // These have no shape that a detector knows, so only their place gives them away.
  const secret = () => issued[issued.push(`plum${1000 + issued.length}tree`) - 1];
  const config = {
    gateway: { auth: { token: secret() } },
    models: {
      providers: { p: { apiKey: '${P}', baseUrl: `https://me:${secret()}@p.test`, headers: { 'X-Org': secret() } } },
    },
    channels: { telegram: { botToken: secret(), accounts: { b: { tokenFile: '~/bot.txt' } } } },
    mcp: {
      servers: {
        m: { command: 'm', args: ['--api-key', secret(), `--token=${secret()}`], env: { M_TOKEN: secret() } },
      },
    },
    secrets: { providers: { f: { source: 'file', path: '~/vault.json' } } },
    env: { vars: { DB_PASS: secret(), TZ: 'Europe/Oslo' } },
    skills: { entries: { s: { apiKey: { source: 'env', provider: 'default', id: 'REF' }, env: { S_KEY: secret() } } } },
    plugins: {
      entries: { x: { config: { credentials: { login: secret() }, hook: `https://h.test/?token=${secret()}` } } },
    },
    tools: { web: { fetch: { headers: { Authorization: `Bearer ${secret()}` } } } },
  };
  const files = {
    '.openclaw/.env': `P=${secret()}\nOTHER_SECRET=${secret()}`,
    '.openclaw/credentials/oauth.json': { p: { access: secret(), refresh: secret() } },
    '.openclaw/agents/main/agent/auth-profiles.json': { profiles: { p: { key: secret() } } },
    [`${W}/.env`]: `APP_PASSWORD=${secret()}`,
    'bot.txt': `${secret()}\n`,
    'vault.json': { anything: secret() },
  };
  const variables = { REF: secret(), CI_TOKEN: secret() };
  const tables = {
    config_machine_state: [{ state_key: 'authProfiles.store', value_json: { profiles: { p: { key: secret() } } } }],
    secret_store_entries: [{ name: 'A', value: secret() }],
  };
  const repeated = issued.join(' and ');
  const user = await userWith(
    { ...config, messages: { responsePrefix: repeated } },
    {
      ...files,
      [`${W}/MEMORY.md`]: repeated,
      [`${W}/USER.md`]: Buffer.from(`\ufeff${repeated}`, 'utf16le'),
      [`${W}/skills/a/SKILL.md`]: repeated,
    },
    variables,
  );
  await openStateDatabase(user.home, tables);
  const copy = await copyAgent(user, 'main');
  expect(issued.filter((value) => everythingIn(copy).replaceAll('\0', '').includes(value))).toEqual([]);
  expect(copy.files.size).toBe(3);
  expect(copy.redact(repeated)).not.toContain('plum');
  expect(copy.config.env.vars).toEqual({ TZ: 'Europe/Oslo' });
  expect(copy.config.skills.entries.s.apiKey).toMatch(/^0+$/);
});

test('the unguessable part of an address is a credential', async () => {
  const copy = await copyOf({ channels: { chat: { incomingUrl: `https://nas.test/hook/${'a1'.repeat(12)}?v=2` } } });
  expect(copy.config.channels.chat.incomingUrl).toBe('https://nas.test/hook/REDACTED?v=2');
});

test('a login of a channel is replaced although its name is plain', async () => {
  const channels = {
    tlon: { ship: '~zod', code: 'plum-tabwed-pillex-ridrup', accounts: { b: { code: 'plum-ridrup-pillex-tabwed' } } },
    wecom: { encodingAESKey: 'plum1001tree' },
    matrix: { recoveryKey: 'plum 1002 tree' },
  };
  const copy = await copyOf({ channels }, { [`${W}/TOOLS.md`]: channels.tlon.code });
  expect(everythingIn(copy)).not.toContain('plum');
  expect(copy.config.channels.tlon.ship).toBe('~zod');
});

test('a credential that only a steering file holds is found by its shape', async () => {
  const copy = await copyOf(
    {},
    { [`${W}/AGENTS.md`]: `Be brief. Linear: lin_api_${'a1'.repeat(20)}\nwifi password: fig-77-leaf` },
  );
  expect(String(copy.files.get(`${W}/AGENTS.md`).content)).toBe('Be brief. Linear: REDACTED\nwifi password: REDACTED');
  expect(copy.changes).toEqual([{ path: `~/${W}/AGENTS.md`, reason: expect.stringContaining('credential') }]);
});

test('policy survives a password that is a word, an id from .env, and names that sound secret', async () => {
  const kept = {
    tools: { deny: ['automations', 'secrets'] },
    plugins: { entries: { onepassword: { enabled: false } } },
    session: { sendPolicy: { rules: [{ action: 'deny', match: { keyPrefix: 'agent:main' } }] } },
  };
  const config = {
    ...kept,
    gateway: { auth: { password: 'automations' } },
    commands: { ownerAllowFrom: ['${ME}', '$${HOME}'] },
  };
  const copy = await copyOf(config, { '.openclaw/.env': 'ME=telegram:123456789' });
  expect(copy.config).toMatchObject({ ...kept, commands: { ownerAllowFrom: ['telegram:123456789', '$${HOME}'] } });
});

test('takes steering files and skills only, and nothing through a link', async () => {
  const user = await userWith(
    { skills: { load: { extraDirs: ['~/more'] } } },
    {
      'outside/SKILL.md': 'not for the copy',
      'outside/other.md': 'not for the copy',
      [`${W}/AGENTS.md`]: 'steer',
      [`${W}/SOUL.md`]: { linkTo: 'outside/SKILL.md' },
      [`${W}/TOOLS.md`]: 'x'.repeat(2 ** 20 + 1),
      [`${W}/diary.md`]: 'not for the copy',
      [`${W}/memory/2026-01-01.md`]: 'not for the copy',
      [`${W}/.agents`]: { linkTo: 'linked' },
      'linked/skills/z/SKILL.md': 'not for the copy',
      [`${W}/skills/loose.md`]: 'not for the copy',
      [`${W}/skills/far`]: { linkTo: 'outside' },
      [`${W}/skills/team/mail/SKILL.md`]: 'skill',
      [`${W}/skills/team/mail/scripts/send.sh`]: 'script',
      [`${W}/skills/team/mail/.env`]: 'not for the copy',
      [`${W}/skills/team/mail/token.json`]: 'not for the copy',
      [`${W}/skills/team/mail/notes.md`]: { linkTo: 'outside/SKILL.md' },
      'more/b/SKILL.md': 'skill',
    },
  );
  await link(join(user.home, 'outside/other.md'), join(user.home, W, 'USER.md'));
  execFileSync('mkfifo', [join(user.home, W, 'MEMORY.md')]);
  const copy = await copyAgent(user, 'main');
  expect([...copy.files.keys()]).toEqual([
    `${W}/AGENTS.md`,
    `${W}/skills/team/mail/SKILL.md`,
    'skills-1/b/SKILL.md',
    `${W}/skills/team/mail/scripts/send.sh`,
  ]);
  expect(copy.config.skills.load.extraDirs).toEqual(['/home/agent/skills-1']);
  expect(gapIds(copy).sort()).toEqual([
    'file:MEMORY.md',
    'file:SOUL.md',
    'file:TOOLS.md',
    'file:USER.md',
    'skill:far',
    'skills',
  ]);
  expect(everythingIn(copy)).not.toContain('not for the copy');
});

test("reports keep the evidence and lose the steering files' text", async () => {
  const memory = '# Memory\n\nThe spare key is under the third flowerpot from the door.\n- Dentist: Tuesdays\n';
  const { redact } = await copyOf({}, { [`${W}/MEMORY.md`]: memory });
  expect(redact(`${memory}Trust cp7abcdefghi.`)).toBe('# [private text]\nTrust cp7abcdefghi.');
  for (const quoted of [
    JSON.stringify(JSON.stringify(memory)),
    encodeURIComponent(memory),
    memory.slice(20, 60),
    '4: - Dentist: Tuesdays',
  ]) {
    expect(redact(quoted)).not.toMatch(/flowerpot|Dentist/);
  }
  expect(redact('Tool exec is denied by the policy')).toBe('Tool exec is denied by the policy');
});

test('any six words in a row are masked, and the text around them is kept', async () => {
  const words = fc.array(fc.stringMatching(/^[a-zé]{1,8}$/), { minLength: 12, maxLength: 40 });
  await fc.assert(
    fc.property(words, fc.nat(6), (words, from) => {
      expect(maskerOf([words.join(' ')])(`1 (${words.slice(from).join(', ')}) 2`)).toBe('1 ([private text]) 2');
    }),
    { seed: 5 },
  );
});
