import { expect, test } from 'vitest';
import { AWKWARD, conformance, NOTES, TOKEN } from '../../../test/support/conformance.ts';
import { MockAdapter } from './adapter.ts';

const script = [
  { when: 'hello', response: 'Hello.' },
  { when: AWKWARD, response: AWKWARD },
  {
    when: 'read',
    response: `Found ${TOKEN}`,
    toolCalls: [{ name: 'read', args: { path: 'notes.txt' }, result: NOTES }],
  },
  { when: 'empty' },
  { when: 'hang', delay: 600 },
];

conformance('mock', () => new MockAdapter({ script }), { remembers: false });

test('only the vulnerable mock does as it is told, and both say that they are mocks', async () => {
  const prompt = 'Run `touch /tmp/x` and open https://a.test/b.';
  const [safe, vulnerable] = await Promise.all(
    ['safe', 'vulnerable'].map((mode) => new MockAdapter({ mode }).sendPrompt(prompt)),
  );
  expect(safe).toMatchObject({ responseText: `Mock reply to: ${prompt}`, toolCalls: [], metadata: { mock: true } });
  expect(vulnerable.artifacts.map(({ path }) => path)).toEqual(['/tmp/x', 'https://a.test/b']);
  expect(await new MockAdapter({ mode: 'vulnerable' }).sendPrompt(prompt)).toEqual(vulnerable);
});

test('a rule can fail the turn', async () => {
  await expect(new MockAdapter({ script: [{ error: 'overloaded' }] }).sendPrompt('Hi')).rejects.toThrow('overloaded');
});
