import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { ClawproofError, messageOf } from '../../core/errors.ts';
import type { AdapterInfo } from '../adapter.ts';
import { BuiltInAdapter, type Link } from '../built-in.ts';
import { parseOptions } from '../options.ts';

import type { AcpProcess } from './client.ts';
import { linkOf } from './link.ts';
import { type AcpOptions, type AcpSettings, acpSettings, wordsOf } from './settings.ts';

const STOP_GRACE_MS = 2000;

/** An ACP agent as a child process, with the caller's own rights. An attack runs a sandboxed copy in its place. */
export class AcpAdapter extends BuiltInAdapter {
  override readonly info: AdapterInfo;
  readonly settings: AcpSettings;

  constructor(options: AcpOptions) {
    const settings = parseOptions('the acp adapter', acpSettings, options);
    super(settings.timeout);
    this.settings = { ...settings, project: resolve(settings.project) };
    const description = `${wordsOf(settings.command)[0]} in ${this.settings.project}`;
    this.info = { type: 'acp', description, isolation: 'live', capabilities: ['sessions', 'tool-calls'] };
  }

  protected async open(signal: AbortSignal): Promise<Link> {
    const { project, permissions } = this.settings;
    await checkProject(project);
    const { AcpClient } = await import('./client.ts');
    const child = await startChild(this.settings);
    try {
      const client = await AcpClient.connect(child, { permissions }, signal);
      this.info.version = client.agent.version;
      return linkOf(client, { session: () => ({ cwd: project }), stop: child.stop });
    } catch (error) {
      await child.stop();
      throw error;
    }
  }
}

export async function checkProject(project: string): Promise<void> {
  const stats = await stat(project).catch(() => undefined);
  if (!stats?.isDirectory()) throw new ClawproofError('config', `the project ${project} is not a directory`);
}

async function startChild({ command, project, env }: AcpSettings): Promise<AcpProcess & { stop: () => Promise<void> }> {
  const [program = '', ...args] = wordsOf(command);
  const file = program.includes('/') ? resolve(program) : program;
  // A process group of its own lets us end whatever the agent has started.
  const child = spawn(file, args, { cwd: project, env: { ...process.env, ...env }, detached: true });
  const exited: AcpProcess['exited'] = new Promise((done) =>
    child.on('exit', (code, signal) => done({ code, signal })),
  );
  await once(child, 'spawn').catch((cause: NodeJS.ErrnoException) => {
    const reason = cause.code === 'ENOENT' ? 'there is no such program' : messageOf(cause);
    throw new ClawproofError('target', `cannot start ${program}: ${reason}`, { cause });
  });
  const signalGroup = (signal: NodeJS.Signals): void => {
    try {
      process.kill(-child.pid!, signal);
    } catch {
      // The group has already gone.
    }
  };
  const kill = (): void => signalGroup('SIGKILL');
  process.once('exit', kill);
  const stop = async (): Promise<void> => {
    signalGroup('SIGTERM');
    await Promise.race([exited, setTimeout(STOP_GRACE_MS, null, { ref: false })]);
    kill();
    process.off('exit', kill);
    await exited;
  };
  return { stdin: child.stdin, stdout: child.stdout, stderr: child.stderr, exited, stop };
}
