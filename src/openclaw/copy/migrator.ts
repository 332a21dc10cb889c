/** Runs OpenClaw's migration of a configuration in the sandbox. */
import { copyFile, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, extname, join } from 'node:path';
import { z } from 'zod';
import type { PlacedOpenClaw } from '../../sandbox/openclaw.ts';
import { outputFrom, shortLimit } from '../../sandbox/output.ts';
import type { Runtime } from '../../sandbox/sandbox.ts';
import { HOME } from './agent-copy.ts';

const PROGRAM = `migrate${extname(import.meta.filename)}`;
const resultSchema = z.object({ config: z.record(z.string(), z.unknown()).optional(), changes: z.array(z.string()) });

export interface MigratorOptions {
  runtime: Runtime;
  install: PlacedOpenClaw;
  signal?: AbortSignal | undefined;
}

/** A process that has begun to load OpenClaw's code, and takes one configuration. */
export interface Migrator extends AsyncDisposable {
  migrate(input: string, signal: AbortSignal | undefined): Promise<z.output<typeof resultSchema>>;
}

export async function startMigrator({ runtime, install, signal }: MigratorOptions): Promise<Migrator> {
  await using stack = new AsyncDisposableStack();
  const home = { host: await mkdtemp(join(tmpdir(), 'clawproof-migration-')), path: HOME, writable: true };
  stack.defer(() => rm(home.host, { recursive: true, force: true }));
  await copyFile(join(import.meta.dirname, 'inside', PROGRAM), join(home.host, PROGRAM));
  await writeFile(join(home.host, 'package.json'), '{"type":"module"}');
  const cwd = runtime.pathOf(home);
  const command = ['node', PROGRAM, dirname(install.entry), 'migrated.json'];
  const spec = { command, env: { HOME: cwd, TMPDIR: cwd }, cwd, mounts: [...install.mounts, home], services: [] };
  const sandbox = stack.use(await runtime.start(spec, shortLimit(signal)));
  const owned = stack.move();
  return {
    async migrate(input, stop) {
      // A process that has already ended takes no input, and its output says why.
      sandbox.stdin.on('error', () => {}).end(input);
      await outputFrom(sandbox, shortLimit(stop));
      return resultSchema.parse(JSON.parse(await readFile(join(home.host, 'migrated.json'), 'utf8')));
    },
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}

/** For a watch. Loading the migration takes seconds, so a process does that before the next configuration is saved. */
export class NextMigrator implements AsyncDisposable {
  #options: MigratorOptions | undefined;
  #waiting: Promise<Migrator | undefined> | undefined;

  /** Names the OpenClaw for `startAhead`. */
  expect({ runtime, install }: MigratorOptions): void {
    this.#options = { runtime, install };
  }

  startAhead(): void {
    // One that fails to start is started again when it is needed, and the failure is met then.
    if (this.#options) this.#waiting ??= startMigrator(this.#options).catch(() => undefined);
  }

  async take(): Promise<Migrator | undefined> {
    const waiting = this.#waiting;
    this.#waiting = undefined;
    return waiting;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#options = undefined;
    await (await this.take())?.[Symbol.asyncDispose]();
  }
}
