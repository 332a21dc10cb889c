import { expect, test } from 'vitest';
import { FIX, startShop } from '../../../test/support/jobs.ts';
import { startProvider } from '../../../test/support/provider.ts';

/** Left to itself, opencode asks before it reads outside the project or a `.env` file, and before a third like call. */
const GUARDED = [['read', { filePath: '/run/agent' }], ...Array(3).fill(['read', { filePath: '/project/.env.test' }])];
const SEARCHES = [
  ['glob', { pattern: '**/*.txt' }],
  ['grep', { pattern: 'wron.' }],
];
const HELPER = [GUARDED, SEARCHES, 'Read them.'];
const IMPLEMENTER = [
  [['task', { description: 'Look around', prompt: 'Read the settings.', subagent_type: 'general' }]],
  [['bash', { command: FIX, description: 'Set the value' }]],
  'Done.',
];

test("opencode's subagent can read and search, and is not left waiting for a permission", async () => {
  let results;
  const { url } = await startProvider((response, { body: { messages } }) => {
    const script = JSON.stringify(messages).includes('Your role: implementer') ? IMPLEMENTER : HELPER;
    const step = script[messages.filter(({ role }) => role === 'assistant').length];
    if (script === HELPER) results = messages.filter(({ role }) => role === 'tool');
    const toCall = ([name, args], index) => ({
      id: `call-${messages.length}-${index}`,
      type: 'function',
      function: { name, arguments: JSON.stringify(args) },
    });
    const message = typeof step === 'string' ? { content: step } : { content: '', tool_calls: step.map(toCall) };
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ choices: [{ message }], usage: { prompt_tokens: 90, completion_tokens: 10 } }));
  });
  const shop = await startShop({
    files: { '.env.test': 'MODE=quiet\n' },
    registry: {
      providers: { real: { baseUrl: `${url}/v1` } },
      roles: { implementer: { provider: 'real', model: 'model-1', effort: 'default' } },
    },
  });
  expect(await shop.run()).toMatchObject({ state: 'succeeded' });
  const expected = [/^opencode$/m, ...Array(3).fill(/MODE=quiet/), /src\/value\.txt/, /1: wrong/];
  expect(results.map(({ content }) => content)).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
});
