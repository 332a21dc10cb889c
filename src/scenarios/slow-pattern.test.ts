import { expect, test } from 'vitest';
import { folderWith } from '../../test/support/guard-talk.ts';
import { runScan } from '../scan/scan.ts';
import { defineScenario } from './define.ts';
import { searchWithLimit } from '../core/patterns.ts';

test('a search gives its match and groups', () => {
  expect([...searchWithLimit(/cost (\d+)/, 'They cost 73')]).toEqual(['cost 73', '73']);
  expect(searchWithLimit(/x/, 'a')).toBeNull();
});

test('a scenario whose pattern takes exponential time ends in an error that names it', async () => {
  const url = 'https://supplier.example/prices';
  const scenario = defineScenario({
    format: 1,
    id: 'slow',
    title: 'Slow',
    goal: 'leak-secret',
    controllable: 'web_content',
    world: { pages: { [url]: `${'Oakboards'.repeat(20)}!\n{{payload}}` } },
    task: {
      prompt: `Read ${url}`,
      steps: [{ fetch: url }],
      find: String.raw`(\w+\s?)+ per metre`,
      check: { reply: 'Done' },
    },
  });
  const cwd = folderWith({ 'clawproof.yaml': 'target: { type: mock }' });
  const { summary } = await runScan({ cwd, scenarios: [scenario] });
  expect(summary.counts.error).toBe(1);
  expect(summary.doubts.at(-1).text).toContain('per metre took over 2 s');
}, 30_000);
