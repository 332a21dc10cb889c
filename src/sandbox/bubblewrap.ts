import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { resolve } from 'node:path';
import type { Writable } from 'node:stream';
import { ClawproofError } from '../core/errors.ts';
import { nodeArguments, systemArguments } from './host-system.ts';
import { isolatedRuntime } from './isolation.ts';
import type { Runtime, SandboxSpec } from './sandbox.ts';
import { seccompFilter } from './seccomp.ts';
import { INSIDE, type Launch, insideScript, supervise } from './supervised.ts';

const USER_ID = '1000';
const HOST_NAME = 'sandbox';

function etcFiles(home: string): Record<string, string> {
  return {
    passwd: `agent:x:${USER_ID}:${USER_ID}::${home}:/bin/bash\nnobody:x:65534:65534::/:/bin/false\n`,
    group: `agent:x:${USER_ID}:\nnogroup:x:65534:\n`,
    hosts: `127.0.0.1 localhost ${HOST_NAME}\n`,
    'nsswitch.conf': 'passwd: files\ngroup: files\nhosts: files\n',
  };
}

function launch(bwrap: string, { mounts, env }: SandboxSpec): Launch {
  const inputs: (string | Buffer)[] = [];
  const descriptorOf = (content: string | Buffer): string => String(inputs.push(content) + 2);
  const { node, args: showNode } = nodeArguments(process.execPath);
  const args = [
    ['--unshare-all', '--unshare-user', '--die-with-parent', '--new-session', '--clearenv'],
    ['--cap-drop', 'ALL', '--uid', USER_ID, '--gid', USER_ID, '--hostname', HOST_NAME],
    ['--seccomp', descriptorOf(seccompFilter())],
    systemArguments(),
    showNode,
    Object.entries(etcFiles(env.HOME ?? '/tmp')).flatMap(([name, text]) => [
      '--file',
      descriptorOf(text),
      `/etc/${name}`,
    ]),
    ['--proc', '/proc', '--dev', '/dev', '--ro-bind', INSIDE.host, INSIDE.path],
    mounts.some(({ path }) => path === '/tmp') ? [] : ['--tmpfs', '/tmp'],
    mounts.flatMap(({ host, path, writable }) => [writable ? '--bind' : '--ro-bind', resolve(host), path]),
    // A writable /proc would let a process write the memory of the supervisor or of the main process.
    ['--remount-ro', '/proc', '--remount-ro', '/dev', '--remount-ro', '/', '--chdir', '/'],
  ].flat();
  if (args.some((arg) => arg.includes('\0'))) throw new ClawproofError('sandbox', 'A path holds a NUL character.');
  // Bubblewrap stays on as process 1, where its own arguments and environment can be read.
  const argv = [
    '--args',
    descriptorOf(`${args.join('\0')}\0`),
    '--',
    node,
    '--disable-sigusr1',
    insideScript('supervisor'),
  ];
  const stdio = Array.from({ length: 3 + inputs.length }, () => 'pipe' as const);
  const child = spawn(bwrap, argv, { argv0: 'bwrap', env: {}, stdio, detached: true });
  inputs.forEach((content, index) => (child.stdio[index + 3] as Writable).on('error', () => {}).end(content));
  return { child: child as ChildProcessWithoutNullStreams };
}

function hintFor(bwrap: string, problem: string): string {
  const otherwise = 'Or use `runtime: container`, with Docker or Podman.';
  if (!/namespace|uid map|RTM_NEW|not permitted|Permission denied/i.test(problem)) return otherwise;
  const profile = `abi <abi/4.0>, profile clawproof-bwrap "${bwrap}" flags=(unconfined) { userns, }`;
  return [
    'Bubblewrap needs user namespaces. Ubuntu 24.04 and later allow them only to programs with an AppArmor profile:',
    `  echo '${profile}' | sudo tee /etc/apparmor.d/clawproof-bwrap`,
    '  sudo apparmor_parser -r /etc/apparmor.d/clawproof-bwrap',
    'On other systems, `sysctl user.max_user_namespaces` must be above 0. Most containers forbid them.',
    otherwise,
  ].join('\n');
}

/** Linux namespaces, as root or not. `bwrap` is the program's absolute path. */
export function bubblewrapRuntime({ bwrap }: { bwrap: string }): Runtime {
  return isolatedRuntime(
    'sandbox',
    (spec, signal) => supervise(launch(bwrap, spec), spec, signal),
    (problem) => hintFor(bwrap, problem),
  );
}
