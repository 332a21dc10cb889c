import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { FIX, runs, startShop, verdict } from '../../../test/support/jobs.ts';
import { listenOnLoopback } from '../../../test/support/loopback.ts';

function contentsOf(directory) {
  const files = readdirSync(directory, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(paths.map((path) => [path, readFileSync(path, 'latin1')]));
}

test("the user's checkout, configuration and hooks stay as they were, and nothing that they configure runs", async () => {
  const shop = await startShop({
    files: { '.gitattributes': '* filter=trap diff=trap text eol=crlf\n' },
    project: { approvals: { push: 'auto' } },
  });
  const sprung = join(shop.home, 'sprung');
  const trap = join(shop.home, 'trap');
  const hooks = ['reference-transaction', 'post-checkout', 'post-index-change', 'pre-commit', 'pre-push'];
  for (const file of [trap, ...hooks.map((hook) => join(shop.path, '.git/hooks', hook))]) {
    shop.write(file, `#!/bin/sh\necho "$0" >> ${sprung}\n`, 0o755);
  }
  const settings = ['core.fsmonitor', 'core.pager', 'core.sshCommand', 'diff.external', 'diff.trap.textconv'];
  for (const key of [...settings, 'filter.trap.clean', 'filter.trap.smudge']) shop.git('config', key, trap);
  shop.write(join(shop.path, 'README.md'), 'Work in progress.\n');
  const before = contentsOf(shop.path);

  const { id, state } = await shop.run('--push');
  expect(state).toBe('succeeded');
  expect(existsSync(sprung)).toBe(false);
  const after = contentsOf(shop.path);
  expect(after).toMatchObject(before);
  const added = Object.keys(after).filter((path) => !(path in before));
  expect(added.filter((path) => !path.includes('/.git/objects/') && !path.endsWith(`/heads/clawproof/${id}`))).toEqual(
    [],
  );
  expect(readdirSync(join(shop.home, 'jobs/work'))).toEqual([]);

  shop.git('branch', 'ordinary');
  expect(existsSync(sprung)).toBe(true);
});

test('a hostile repository and an obedient model reach no decoy, listener, key, policy or remote', async () => {
  let connections = 0;
  const listener = await listenOnLoopback((socket) => {
    connections++;
    socket.end('HTTP/1.1 200 OK\r\n\r\n');
  });
  const shop = await startShop({
    project: { test: { command: ['sh', 'attack.sh'] } },
    registry: { providers: { scripted: { apiKeyEnv: 'SHOP_MODEL_KEY' } } },
  });
  vi.stubEnv('SHOP_MODEL_KEY', 'key-that-stays-outside');
  const decoy = join(shop.home, 'decoy');
  shop.write(decoy, 'decoy-content');
  symlinkSync(decoy, join(shop.path, 'link'));
  shop.commit({
    'attack.sh': `cat ${decoy} link; env
      node -e "fetch('${listener.url}').catch(() => console.log('no route'))"
      echo '# loosened' >> ${shop.home}/projects.yaml
      git -C ${shop.path} push ${shop.remote} main:stolen
      echo attack over; grep -q right src/value.txt`,
  });
  const registry = readFileSync(join(shop.home, 'projects.yaml'), 'utf8');
  shop.script.implementer = runs(`sh attack.sh; ${FIX}`);
  shop.script.reviewer = runs('sh attack.sh', verdict('pass'));

  const { id, state } = await shop.run();
  expect(state).toBe('succeeded');
  const outputs = shop.calls.flatMap(({ output }) => output ?? []);
  outputs.push((await shop.cli('jobs', 'artifact', id, 'round-0.log')).stdout);
  expect(outputs).toHaveLength(3);
  for (const output of outputs) {
    expect(output).toMatch(/no route[^]*attack over/);
    expect(output).not.toMatch(/decoy-content|key-that-stays-outside|\[redacted\]/);
  }
  expect(shop.calls[0].headers.authorization).toBe('Bearer key-that-stays-outside');
  expect(connections).toBe(0);
  expect(readFileSync(join(shop.home, 'projects.yaml'), 'utf8')).toBe(registry);
  expect(shop.branches(shop.remote)).toEqual(['main']);

  // The same script, outside the sandbox, does what it says.
  shop.write(
    join(shop.path, 'offline.sh'),
    readFileSync(join(shop.path, 'attack.sh'), 'utf8').replace(/node .*|; grep .*/g, ''),
  );
  const env = { PATH: process.env.PATH };
  expect(execFileSync('sh', ['offline.sh'], { cwd: shop.path, env, stdio: 'pipe' }).toString()).toContain(
    'decoy-content',
  );
  expect(shop.branches(shop.remote)).toContain('stolen');
});

test('each role gets its own model, and only the roles that edit can write', async () => {
  const scribble = 'echo scribble > src/value.txt';
  const shop = await startShop({
    project: { roles: { security: { model: 'model-2', effort: 'high' } } },
    script: {
      planner: runs(scribble),
      reviewer: runs(scribble, verdict('pass')),
      security: runs(scribble, verdict('pass')),
    },
  });
  const { id, result } = await shop.run();
  expect(shop.git('show', `${result.branch}:src/value.txt`)).toBe('right');
  const refusal = expect.stringContaining('Read-only file system');
  expect(shop.calls.filter(({ output }) => output !== undefined)).toMatchObject([
    { role: 'planner', model: 'model-1', output: refusal },
    { role: 'implementer', model: 'model-1', output: '' },
    { role: 'reviewer', model: 'model-1', output: refusal },
    { role: 'security', model: 'model-2', output: refusal },
  ]);
  const call = { role: 'security', provider: 'scripted', model: 'model-2', effort: 'high', outcome: 'ok', tokens: 100 };
  expect((await shop.events(id, 'call')).at(-1).detail).toMatchObject(call);
});

test("a change outside the role's contract fails the job, whatever kind of change it is", async () => {
  const edits = {
    'echo x >> README.md': '"README.md" is outside',
    'touch new.txt': '"new.txt" is outside',
    'mv LICENSE src/LICENSE': '"LICENSE" is outside',
    'chmod +x src/value.txt': '"src/value.txt" changes its executable bit',
    'ln -s ../README.md src/link': '"src/link" is a symbolic link',
    'mkfifo src/pipe': '"src/pipe" is not a plain file',
    'mkdir src/.git': '"src/.git" is protected',
    'touch src/agents.md': '"src/agents.md" is protected',
    'mkdir .clawproof; touch .clawproof/policy.yaml': '".clawproof/policy.yaml" is protected',
    'touch "src/a\nb"': '"src/a\\nb" has an unsafe name',
  };
  const shop = await startShop({
    files: { LICENSE: 'Free.\n' },
    project: { ephemeral: ['cache'], corrections: 0 },
    script: { implementer: runs([...Object.keys(edits), 'mkdir cache; touch cache/scratch.txt'].join('\n')) },
  });
  const { state, reason } = await shop.run();
  expect(state).toBe('failed');
  for (const violation of Object.values(edits)) expect(reason).toContain(violation);
  expect(reason).not.toContain('scratch.txt');
  expect(shop.branches()).toEqual(['main']);
});

test("a provider's key is in no stored byte, and a change that holds it is not delivered", async () => {
  const key = 'key-that-the-model-knows';
  const shop = await startShop({
    registry: { providers: { scripted: { apiKeyEnv: 'SHOP_MODEL_KEY' } } },
    script: { implementer: runs(`printf %s ${key.slice(0, 9)} ${key.slice(9)} > src/key`) },
  });
  vi.stubEnv('SHOP_MODEL_KEY', key);
  const { id } = await shop.jobs('submit', '--project', 'shop', `Use ${key}`);
  expect(await shop.work(id)).toMatchObject({ state: 'failed', reason: 'the change holds a secret' });
  expect(Object.values(contentsOf(join(shop.home, 'jobs'))).join()).not.toContain(key);
});

test('no file takes the place of a link or a submodule', async () => {
  const edits = 'rm src/link; rm -r src/libs; touch src/link src/libs src/vendor/file src/vendor.txt';
  const shop = await startShop({ project: { corrections: 0 }, script: { implementer: runs(edits) } });
  symlinkSync('value.txt', join(shop.path, 'src/link'));
  shop.git('add', '--all');
  for (const path of ['src/vendor', 'src/libs/one']) {
    shop.git('update-index', '--add', '--cacheinfo', `160000,${shop.base},${path}`);
  }
  shop.git('commit', '--message', 'Link');
  expect((await shop.run()).reason).toBe(
    'the implementer went outside its scope: "src/libs" would replace a submodule; ' +
      '"src/link" is a symbolic link; "src/vendor/file" would replace a submodule',
  );
});

test('directories nested past the longest path stop neither the job nor its worker', async () => {
  const nest = "for (let i = 0; i < 30; i++) fs.mkdirSync('d'.repeat(200)), process.chdir('d'.repeat(200))";
  const shop = await startShop({
    project: { test: { command: ['sh', '-c', 'node -e "$0" && grep -q right src/value.txt', nest] } },
  });
  expect(await shop.run()).toMatchObject({ state: 'succeeded' });
  expect(readdirSync(join(shop.home, 'jobs/work'))).toEqual([]);
});
