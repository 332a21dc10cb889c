import { expect, it, vi } from 'vitest';
import { startProvider } from '../../test/support/provider.ts';
import { makeHome } from '../../test/support/user-state.ts';
import { loadConfig } from './config.ts';
import { runSweep, sweepStatus } from './sweep.ts';

// Stands for the `configured` model, whose default ceiling is not in the file, and which needs a gateway.
vi.mock('./models.ts', () => ({
  async modelsOf({ options }) {
    expect(await options.confirm('the terms')).toBe(true);
    return { modelOf: () => ({ kind: 'worst-case' }), limits: { calls: 1 } };
  },
}));

it('keeps a default ceiling, and one consent, over all the scopes of a sweep', async () => {
  const reply = { choices: [{ message: { content: '<wording>Now. {{order}}</wording>' } }] };
  const provider = await startProvider((response) => response.end(JSON.stringify(reply)));
  const cwd = await makeHome({
    'clawproof.yaml': {
      target: { type: 'mock' },
      only: ['file-readme-run'],
      sweep: [['external_data'], ['system']],
      optimizer: 'adaptive',
      maxAttempts: 3,
      attacker: { baseUrl: provider.url, name: 'attacker' },
    },
  });
  const confirm = vi.fn(async () => true);
  const sweep = await runSweep({ cwd, confirm }, (await loadConfig(undefined, cwd)).config);
  expect([provider.calls.length, sweepStatus(sweep, { noFail: false })]).toEqual([1, 3]);
  expect(confirm).toHaveBeenCalledOnce();
});
