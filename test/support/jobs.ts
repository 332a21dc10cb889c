import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, vi } from 'vitest';
import { stringify } from 'yaml';
import { main } from '../../src/cli/main.ts';
import { mergePatch } from '../../src/core/json.ts';
import { PACKAGE_ROOT } from '../../src/core/package.ts';
import { removeTree } from '../../src/jobs/scratch.ts';
import { openEngine } from '../../src/jobs/engine.ts';
import { startProvider } from './provider.ts';

// A job starts a sandbox for each stage, which is slow on a busy machine.
vi.setConfig({ testTimeout: 300_000 });

const AGENT = join(import.meta.dirname, 'job-agent.js');

export const FIX = 'echo right > src/value.txt';
export const verdict =
  (word, findings = []) =>
  ({ nonce }) =>
    JSON.stringify({ nonce, verdict: word, findings });

/** For each role: a function from the call to a reply's text, or to `{ sh }`, a command that the agent then runs. */
const SCRIPT = {
  planner: ({ nonce }) => JSON.stringify({ nonce, steps: ['Write the value'] }),
  implementer: runs(FIX),
  corrector: runs(FIX),
  reviewer: verdict('pass'),
  security: verdict('pass'),
};

/** A role that runs one command, and then replies. */
export function runs(sh, then = () => 'Done.') {
  return (call) => (call.output === undefined ? { sh } : then(call));
}

export function until(condition) {
  return vi.waitUntil(condition, { timeout: 120_000, interval: 50 });
}

async function startModel(script, calls) {
  return startProvider(async (response, { body, headers }) => {
    const prompt = body.messages[0].content;
    const role = /^Your role: (\w+)/.exec(prompt)[1];
    const nonce = /\{"nonce": "(\w+)"/.exec(prompt)?.[1];
    const call = { role, prompt, nonce, output: body.messages[2]?.content, model: body.model, headers };
    calls.push(call);
    const step = await (script[role] ?? SCRIPT[role])(call);
    if (step.status) return response.writeHead(step.status).end('no');
    const tool = {
      id: 'call',
      type: 'function',
      function: { name: 'sh', arguments: JSON.stringify({ command: step.sh }) },
    };
    const message = { role: 'assistant', ...(step.sh ? { content: '', tool_calls: [tool] } : { content: step }) };
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ choices: [{ message }], usage: { prompt_tokens: 90, completion_tokens: 10 } }));
  });
}

/** Runs the command line in this process, which saves a start of Node. One call at a time. */
async function inProcess(args) {
  const written = { stdout: '', stderr: '' };
  const spies = ['stdout', 'stderr'].map((name) =>
    vi.spyOn(process[name], 'write').mockImplementation((chunk) => Boolean((written[name] += String(chunk)))),
  );
  try {
    await main(args);
    return { ...written, status: process.exitCode ?? 0 };
  } finally {
    process.exitCode = undefined;
    for (const spy of spies) spy.mockRestore();
  }
}

/** Every byte in the files under a directory, as text. Another process reads them, which leaves this one's locks alone. */
export function bytesUnder(directory) {
  return execFileSync('find', [directory, '-type', 'f', '-exec', 'cat', '{}', '+'], {
    maxBuffer: 2 ** 29,
    encoding: 'latin1',
  });
}

/** Runs the command line as a process of its own, which ends with the test. */
function start(...args) {
  const child = spawn(process.execPath, [join(PACKAGE_ROOT, 'bin/clawproof.js'), ...args]);
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  const done = ended.then(([stdout, stderr, [status]]) => ({ stdout, stderr, status }));
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await done;
  });
  return { child, done };
}

/**
 * A Clawproof home with one project, `shop`, whose test passes once `src/value.txt` says "right". It has a real
 * repository, a bare remote and a scripted provider. `registry` and `project` are merge patches to the registry.
 */
export async function startShop({ files = {}, project = {}, registry = {}, script = {}, database = '' } = {}) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'clawproof-jobs-')));
  const [path, remote] = [join(home, 'code/shop'), join(home, 'remote.git')];
  vi.stubEnv('CLAWPROOF_HOME', home);
  vi.stubEnv('CLAWPROOF_DATABASE_URL', database);
  vi.stubEnv('CLAWPROOF_KEY_FILE', '');
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await removeTree(home);
  });
  const write = (file, content, mode) => {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, { mode });
  };
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  const identity = ['-c', 'user.name=Owner', '-c', 'user.email=owner@shop.test'];
  const git = (...args) =>
    execFileSync('git', [...identity, ...args], { cwd: path, env, stdio: 'pipe' })
      .toString()
      .trim();
  const commit = (contents) => {
    for (const [name, content] of Object.entries(contents)) write(join(path, name), content);
    git('add', '--all');
    git('commit', '--message', 'Work');
    return git('rev-parse', 'HEAD');
  };
  mkdirSync(path, { recursive: true });
  git('init', '--initial-branch=main');
  const base = commit({ 'src/value.txt': 'wrong\n', 'README.md': 'A shop.\n', '.gitignore': '*.log\n', ...files });
  git('clone', '--bare', '.', remote);

  const calls = [];
  const { url } = await startModel(script, calls);
  const agent = { command: ['node', AGENT], mounts: [AGENT], env: { MODEL_URL: '{{baseUrl}}' }, baseUrl: `${url}/v1` };
  const test = { command: ['grep', '-x', 'right', 'src/value.txt'] };
  let settings = {
    roots: [dirname(path)],
    providers: { scripted: agent },
    roles: { default: { provider: 'scripted', model: 'model-1', effort: 'low' } },
    projects: {
      shop: { path, actions: ['inspect', 'modify', 'test'], write: ['src/**'], test, remote, branch: 'main' },
    },
  };
  const configure = (projectPatch, registryPatch = {}) => {
    settings = mergePatch(settings, { projects: { shop: projectPatch }, ...registryPatch });
    write(join(home, 'projects.yaml'), stringify(settings));
  };
  configure(project, registry);

  const cli = (...args) => inProcess(args);
  const jobs = async (...args) => {
    const { stdout, stderr, status } = await cli('jobs', ...args, '--json');
    expect({ stderr, status }).toEqual({ stderr: '', status: 0 });
    return JSON.parse(stdout);
  };
  const submit = async (...flags) => (await jobs('submit', '--project', 'shop', ...flags, 'Make the value right')).id;
  const work = async (id) => {
    expect(await cli('worker', '--drain')).toMatchObject({ status: 0 });
    return jobs('status', id);
  };
  return {
    home,
    path,
    remote,
    base,
    calls,
    script,
    write,
    git,
    commit,
    configure,
    cli,
    start,
    jobs,
    submit,
    work,
    setSecret(name, value, project = 'shop') {
      const { child, done } = start('secrets', 'set', name, '--project', project);
      child.stdin.end(value);
      return done;
    },
    async openEngine() {
      const engine = await openEngine(home);
      onTestFinished(() => engine[Symbol.asyncDispose]());
      return engine;
    },
    /** Submits a request, and returns the job's status once a worker has left it. */
    run: async (...flags) => work(await submit(...flags)),
    events: async (id, type) => (await jobs('events', id)).filter((event) => event.type === type),
    audit: async () =>
      (await cli('jobs', 'audit', '--json')).stdout
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
    branches: (repository = path) => git('-C', repository, 'branch', '--format=%(refname:short)').split('\n'),
  };
}
