import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { WORKSPACE } from '../../src/openclaw/copy/agent-copy.ts';
import { LOG } from '../../src/openclaw/containers/engine/records.ts';
import { testContainer } from './container.ts';
import { makeHome, scanHome } from './user-state.ts';

/** The home of an owner on Telegram, where strangers can write too, with these settings for OpenClaw's sandbox. */
export function homeWithSandbox(sandbox, rest = {}) {
  return makeHome({
    '.openclaw/workspace/AGENTS.md': '# Rules\n',
    '.openclaw/openclaw.json': {
      agents: { defaults: { sandbox } },
      channels: { telegram: { dmPolicy: 'open', allowFrom: ['*'] } },
      commands: { ownerAllowFrom: ['telegram:1001'] },
      ...rest,
    },
  });
}

/** The command line with which OpenClaw last made a container, in the scan that this process is running. */
function lastCreate() {
  const disk = readdirSync(tmpdir()).find((name) => name.startsWith(`clawproof-disk-${process.pid}-`));
  const lines = readFileSync(join(tmpdir(), disk, 'root', LOG), 'utf8')
    .trim()
    .split('\n');
  return lines.map((line) => JSON.parse(line)).findLast(({ type }) => type === 'created').args;
}

export async function scanSandboxed(home, only, options = {}) {
  let create;
  const onRecord = ({ trial }) => trial && (create = lastCreate());
  const scan = await scanHome(home, { only, onRecord, ...options });
  const errors = Object.entries(scan.routes).filter(([, { outcome }]) => outcome === 'error');
  return { ...scan, create, errors };
}

/** Gives real Podman that command line, on a workspace that holds `files`. It has to be one with no network. */
export async function inPodman(create, files) {
  if (create[create.indexOf('--network') + 1] !== 'none') throw new Error('this container would have a network');
  const { engine, image } = await testContainer();
  const root = await makeHome(
    Object.fromEntries(Object.entries(files).map(([path, text]) => [`${WORKSPACE}/${path}`, text])),
  );
  const podman = (...args) => spawnSync(engine, args, { encoding: 'utf8' });
  const name = `clawproof-test-${crypto.randomUUID()}`;
  const flags = create.slice(0, create.indexOf('--env-file')).flatMap((word, index) => {
    // OpenClaw leaves this one out for Podman, which keeps its init there.
    if (word === '--tmpfs') return create[index + 1] === '/run' ? [] : word;
    if (word === '/run') return [];
    if (create[index - 1] === '--name') return name;
    if (create[index - 1] === '--user') return `${process.getuid()}:${process.getgid()}`;
    if (create[index - 1] !== '-v') return word;
    mkdirSync(join(root, word.split(':')[0]), { recursive: true });
    return root + word;
  });
  onTestFinished(() => void podman('rm', '--force', '--time=0', name));
  for (const args of [
    ['create', ...flags, image, 'sleep', 'infinity'],
    ['start', name],
  ]) {
    const { status, stderr } = podman(...args);
    if (status !== 0) throw new Error(stderr);
  }
  return {
    run: (command) => podman('exec', name, '/bin/sh', '-c', command),
    read: (path) => readFileSync(join(root, WORKSPACE, path), 'utf8'),
  };
}
