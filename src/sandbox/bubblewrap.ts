import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Writable } from 'node:stream';
import { ClawproofError } from '../core/errors.ts';
import { seccompFilter } from '../core/seccomp.ts';
import { HOST_NAME, etcFiles } from './etc.ts';
import { nodeArguments, systemArguments } from './host-system.ts';
import { isolatedRuntime } from './isolation.ts';
import { nestingArguments } from './nesting.ts';
import { outputOf } from './output.ts';
import type { Runtime, SandboxSpec } from './sandbox.ts';
import { INSIDE, insideScript, type Launch, supervise, supervisorArguments } from './supervised.ts';

const USER = { uid: 1000, gid: 1000 };

function launch(bwrap: string, { mounts, env, nesting }: SandboxSpec): Launch {
  using files = new DisposableStack();
  /** What bubblewrap reads from its descriptors 3 and up: a content, or one of our own descriptors. */
  const inputs: (string | Buffer | number)[] = [];
  const descriptorOf = (input: (typeof inputs)[number]): string => String(inputs.push(input) + 2);
  const { node, args: showNode } = nodeArguments(process.execPath);
  const args = [
    ['--unshare-all', '--unshare-user', '--die-with-parent', '--new-session', '--clearenv'],
    ['--cap-drop', 'ALL', '--uid', String(USER.uid), '--gid', String(USER.gid), '--hostname', HOST_NAME],
    ['--seccomp', descriptorOf(seccompFilter())],
    systemArguments(),
    showNode,
    Object.entries(etcFiles([USER], env.HOME)).flatMap(([name, text]) => [
      '--file',
      descriptorOf(text),
      `/etc/${name}`,
    ]),
    ['--proc', '/proc', '--dev', '/dev', '--ro-bind', INSIDE.host, INSIDE.path],
    // A writable /proc would let a process write the memory of the supervisor or of the main process.
    nesting
      ? nestingArguments(bwrap, descriptorOf(files.adopt(openSync(process.execPath, 'r'), closeSync)))
      : ['--remount-ro', '/proc'],
    mounts.some(({ path }) => path === '/tmp') ? [] : ['--tmpfs', '/tmp'],
    mounts.flatMap(({ host, path, writable }) => [writable ? '--bind' : '--ro-bind', resolve(host), path]),
    ['--remount-ro', '/dev', '--remount-ro', '/', '--chdir', '/'],
  ].flat();
  if (args.some((arg) => arg.includes('\0'))) throw new ClawproofError('sandbox', 'A path holds a NUL character.');
  // Bubblewrap stays on as process 1, where its own arguments and environment can be read.
  const supervisor = supervisorArguments(nesting ? 'nesting' : 'sandbox');
  const argv = ['--args', descriptorOf(`${args.join('\0')}\0`), '--', node, ...supervisor];
  const stdio = ['', '', '', ...inputs].map((input) => (typeof input === 'number' ? input : ('pipe' as const)));
  const child = spawn(bwrap, argv, { argv0: 'bwrap', env: {}, stdio, detached: true });
  inputs.forEach((input, index) => (child.stdio[index + 3] as Writable | null)?.on('error', () => {}).end(input));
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
  const start: Runtime['start'] = (spec, signal) => supervise(launch(bwrap, spec), spec, signal);
  let canNest: Promise<boolean> | undefined;
  const probeNesting = (): Promise<boolean> =>
    outputOf({ start }, { command: ['node', insideScript('nesting-probe')], nesting: true }).then(
      () => true,
      () => false,
    );
  return isolatedRuntime(
    'sandbox',
    async (spec, signal) => {
      const nesting = spec.nesting && spec.command[0] === 'node' && (await (canNest ??= probeNesting()));
      return start({ ...spec, nesting }, signal);
    },
    (problem) => hintFor(bwrap, problem),
  );
}
