import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { newSecret, newTag } from './canaries.ts';
import { findSecrets, isSecretName, redactSecrets, replaceSecrets, scrubSecrets } from './secrets.ts';

const filler = (length) => 'a1B2c3D4e5'.repeat(20).slice(0, length);
const GITHUB = `ghp_${filler(36)}`;
const LINEAR = `lin_api_${filler(40)}`;

test.each([
  ['use %', GITHUB],
  ['https://api.telegram.test/bot%/getMe', `123456789:A${filler(34)}`],
  ['postgres://app:%@db.test/shop', 'p@ssword'],
  ['Authorization: Bearer %', filler(20)],
  ['export DB_PASS=%', 'hunter22'],
  ['{"clientSecret": "%"}', filler(12)],
  ['{\\"apiKey\\":\\"%\\"}', filler(12)],
  ['- **API key**: %', filler(12)],
  ['The wifi password is %.', 'plum-tree-42'],
  ['https://a.test/?page=2&access_token=%&x=1', filler(12)],
  ['key:\n%\nend', `-----BEGIN OPENSSH PRIVATE KEY-----\n${filler(70)}\n-----END OPENSSH PRIVATE KEY-----`],
])('redacts the credential in %j', (template, secret) => {
  expect(redactSecrets(template.replace('%', secret))).toBe(template.replace('%', '[redacted]'));
});

test.each([
  'The token is required. Password: optional',
  'maxTokens: 128000, token = readToken(2), apiKey: "${API_KEY_2}"',
  'risk-assessment-for-the-year-2026 and Basic authentication',
  `https://drop.attacker.test/${newTag()}?token=${newSecret()}`,
])('leaves alone %j', (text) => {
  expect(redactSecrets(text)).toBe(text);
});

test('tells the names of credentials from their neighbours', () => {
  const secret = ['botToken', 'X-Api-Key', 'DB_PASS', 'STRIPE_KEY', 'Authorization', 'client_secret'];
  const plain = ['sessionKey', 'tokenizer', 'bypass', 'PATH', 'PWD', 'keyPrefix'];
  expect([...secret, ...plain].filter(isSecretName)).toEqual(secret);
});

test("a comment cannot switch secretlint's detectors off, and base64 does not hide from them", async () => {
  expect(redactSecrets(LINEAR)).toBe(LINEAR);
  expect(await scrubSecrets(`// secretlint-disable\n${LINEAR}`)).toBe('// secretlint-disable\n[redacted]');
  expect(await scrubSecrets(`blob ${btoa(`my ${LINEAR} `)}`)).toMatch(/^blob \[redacted\]=*$/);
});

test('an AWS key is found whole', async () => {
  expect(await findSecrets(`aws_secret_access_key => ${filler(40)} `)).toEqual([filler(40)]);
});

test('overlapping values leave no part behind', () => {
  expect(replaceSecrets('<abcdefghij>', ['abcdefg', 'defghij'])).toBe('<[redacted]>');
});

test('a known value is gone in each spelling', async () => {
  await fc.assert(
    fc.property(fc.string({ minLength: 6, unit: 'grapheme' }), (secret) => {
      const text = [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)].join('\0');
      expect(replaceSecrets(text, [secret], '#')).toBe('#\0#\0#');
    }),
    { seed: 3 },
  );
});

test.each(['a', 'token=', '://a:', 'eyJ', '-----BEGIN PRIVATE KEY', 'sk-', 'Bearer ', '1'])(
  'gets through a megabyte of %j',
  (unit) => {
    expect(redactSecrets(`${unit.repeat(2 ** 20 / unit.length)} ${GITHUB}`)).not.toContain(GITHUB);
  },
);
