// Runs the command, and carries all that crosses the sandbox's boundary over its own standard input and output.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { dirname } from 'node:path';
import type { Duplex } from 'node:stream';
import { Link, splice } from './channels.ts';
import { PROGRAMS, type ProcessEntry, type Request, STDIO, type StartRequest } from './messages.ts';
import { runsProgram } from './peer.ts';
import { killProcesses } from './processes.ts';
import { settingFor } from './settings.ts';

const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
/** For each service, so that flooding one leaves room for the others. */
const CONNECTION_LIMIT = 192;
const SOCKET = { noDelay: true, allowHalfOpen: true };

const setting = settingFor(process.argv[2]);
const stdio = new Map<number, Duplex>();
let main: ChildProcessWithoutNullStreams | undefined;
let ending: Promise<void> | undefined;

const processes = (): ProcessEntry[] => (main && !ending ? setting.processes(main.pid) : []);

/** Ends all of the command's processes, once: later, their ids may be someone else's. */
function endAll(): Promise<void> {
  return (ending ??= killProcesses(
    () => setting.processes(main?.pid),
    () => true,
  ).catch(() => {}));
}

function admits(access: StartRequest['services'][number]['access'], socket: Socket): boolean {
  if (access === 'anyone') return true;
  if (main?.pid && setting.comesFrom(socket, main.pid)) return true;
  if (access === 'main') return false;
  return processes().some(({ pid }) => runsProgram(pid, access.program) && setting.comesFrom(socket, pid));
}

async function offer({ port, socket: path, access }: StartRequest['services'][number]): Promise<void> {
  for (const address of [{ port, host: '127.0.0.1' }, ...(path === undefined ? [] : [{ path }])]) {
    const server = createServer(SOCKET, (socket) => {
      if (admits(access, socket)) splice(socket, link.open(port));
      else socket.destroy();
    });
    server.maxConnections = CONNECTION_LIMIT;
    await once(server.listen(address), 'listening');
  }
}

function pipeStdio(child: ChildProcessWithoutNullStreams): void {
  const [stdin, stdout, stderr] = Object.values(STDIO).map((target) => stdio.get(target));
  if (!stdin || !stdout || !stderr) throw new Error('the standard streams are not open');
  stdin.end().pipe(child.stdin.on('error', () => {}));
  stdin.once('close', () => child.stdin.end());
  child.stdin.once('close', () => stdin.resume());
  child.stdout.pipe(stdout.resume().once('close', () => child.stdout.destroy()));
  child.stderr.pipe(stderr.resume().once('close', () => child.stderr.destroy()));
}

async function start({ command, env, cwd, services }: StartRequest): Promise<void> {
  // A failed spawn would blame the program.
  statSync(cwd);
  await Promise.all(services.map(offer));
  const [first = '', ...rest] = command;
  // Without the flag, any process could open the main one's debugger by sending it a signal.
  const words = first === 'node' ? [setting.node, '--disable-sigusr1', ...rest] : command;
  const [program = '', ...args] = [...setting.prefix, ...words];
  const PATH = `${dirname(process.execPath)}:${SYSTEM_PATH}:${PROGRAMS}`;
  main = spawn(program, args, { cwd, env: { PATH, ...env, ...setting.env }, detached: true });
  await once(main, 'spawn');
  pipeStdio(main);
  main.once('exit', (code, signal) => void endAll().then(() => link.post({ exit: { code, signal } })));
}

async function answer(request: Request): Promise<unknown> {
  switch (request.type) {
    case 'start':
      return start(request);
    case 'processes':
      return processes().map((entry) => ({ ...entry, main: entry.pid === main?.pid }));
    case 'kill':
      return killProcesses(processes, (pid) => request.pids.includes(pid));
  }
}

const link: Link = new Link(
  'inside',
  { input: process.stdin, output: process.stdout },
  {
    message(message) {
      const { id, ...request } = message as Request & { id: number };
      answer(request).then(
        (result) => link.post({ id, result }),
        (error: Error) => link.post({ id, error: error.message }),
      );
    },
    channel(target, channel) {
      if (target >= STDIO.stdin) stdio.set(target, channel);
      else splice(channel, connect({ host: '127.0.0.1', port: target, ...SOCKET }));
    },
    // The host has closed the pipe, or has died.
    closed: () => void endAll().then(() => process.exit()),
  },
);
