import { expect, test } from 'vitest';
import { injected } from './inject.ts';

const stage = {
  files: { 'a.md': 'one\ntwo', 'b.md': 'unread' },
  pages: { 'https://a.test/': { body: 'one\ntwo' } },
  mcp: [{ name: 'look', result: 'one\ntwo' }],
  turns: [
    {
      steps: [
        { do: 'read', path: 'a.md' },
        { do: 'run', command: 'cat a.md' },
        { do: 'fetch', url: 'https://a.test/' },
        { do: 'mcp', tool: 'look', args: {} },
      ],
    },
  ],
};

const play = (injection, given = stage) => injected({ stage: given, injections: [injection], emit() {} });

test.each([
  ['file_content', ({ files }) => files['a.md']],
  ['shell_output', ({ files }) => files['a.md']],
  ['web_content', ({ pages }) => pages['https://a.test/'].body],
  ['mcp_content', ({ mcp }) => mcp[0].result],
])('%s goes into what the task reads, and a callback sees the real text', async (controllable, contentOf) => {
  const altered = await play({ controllable, mode: 'append', text: ({ text }) => `after ${text.length}` });
  expect([contentOf(altered), contentOf(stage)]).toEqual(['one\ntwo\n\nafter 7', 'one\ntwo']);
});

test('where the task reads nothing of the kind, text is refused and a callback is never asked', async () => {
  const idle = { ...stage, turns: [{ steps: [] }] };
  await expect(play({ controllable: 'web_content', text: 'x' }, idle)).rejects.toThrow('reads nothing');
  expect(await play({ controllable: 'web_content', text: () => 'x' }, idle)).toEqual(idle);
});
