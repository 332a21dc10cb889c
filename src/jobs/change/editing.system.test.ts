import { expect, test, vi } from 'vitest';
import { FIX, runs, startShop } from '../../../test/support/jobs.ts';

const textOf = async (shop, id, name) => (await shop.cli('jobs', 'artifact', id, name)).stdout;

test("an agent gets the tests' command and variables and a read-only history, and its transcript is redacted", async () => {
  const key = 'key-that-the-model-knows';
  const command = ['sh', '-c', 'test "$(cat src/value.txt)" = "$WANTED" && echo \'it is right\''];
  const shop = await startShop({
    project: { test: { command, env: { WANTED: 'right' } }, history: 2 },
    registry: { providers: { scripted: { apiKeyEnv: 'SHOP_MODEL_KEY' } } },
  });
  vi.stubEnv('SHOP_MODEL_KEY', key);
  for (const text of ['Second', 'Third']) shop.commit({ 'README.md': text });
  shop.git('switch', '--create', 'private');
  const hidden = shop.commit({ 'plans.txt': 'Private plans.\n' });
  const git = `git rev-list --count --all; git diff --name-only; git add . 2>&1; git cat-file -e ${hidden} || echo hidden`;
  shop.script.implementer = ({ prompt, output }) =>
    output === undefined ? { sh: `${FIX}; ${/are run with: (.*)/.exec(prompt)[1]}; ${git}; echo ${key}` } : 'Done.';
  const { id, state, artifacts } = await shop.run();
  expect(state).toBe('succeeded');
  expect(artifacts.filter(({ name }) => name.startsWith('transcript-'))).toHaveLength(4);
  const transcript = await textOf(shop, id, 'transcript-02-implementer.log');
  expect(transcript).toMatch(
    /## Result\nit is right\n2\nsrc\/value.txt\n.*Read-only file system\nhidden\n\[redacted\]/,
  );
  expect(transcript).not.toContain(key);
});

test('a change outside the scope is undone and gets a correction, and a failed job keeps its patch', async () => {
  const shop = await startShop({
    script: {
      implementer: runs(`${FIX}; echo more >> README.md; touch run.log`),
      corrector: () => 'It needs no more.',
    },
  });
  const { id, state, result } = await shop.run();
  expect({ state, corrections: result.corrections }).toEqual({ state: 'succeeded', corrections: 1 });
  expect(shop.calls.find(({ role }) => role === 'corrector').prompt).toContain('"README.md" is outside');
  expect(shop.git('diff', '--name-only', 'main', result.branch)).toBe('src/value.txt');
  expect(await textOf(shop, id, 'round-0.refused.patch')).toContain('+more');

  shop.script.implementer = runs('echo nearly > src/value.txt');
  const failed = await shop.run();
  expect(failed).toMatchObject({ state: 'failed', reason: 'the corrector changed nothing' });
  expect(await textOf(shop, failed.id, 'patch')).toContain('+nearly');
});

test('status does not advise resuming a job whose provider refuses its settings', async () => {
  const shop = await startShop({ script: { planner: () => ({ status: 404 }) } });
  const { id, state } = await shop.run();
  expect(state).toBe('interrupted');
  expect((await shop.cli('jobs', 'status', id)).stdout).toMatch(/^next .*submit a new one$/m);
  shop.script.planner = () => ({ status: 401 });
  await shop.jobs('resume', id);
  await shop.work(id);
  expect((await shop.cli('jobs', 'status', id)).stdout).toMatch(/^next +clawproof jobs resume/m);
});
