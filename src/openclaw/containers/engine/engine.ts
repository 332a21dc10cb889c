// The stand-in for `docker` and `podman`. It runs inside the gateway's sandbox, and knows only what OpenClaw asks of them.
import * as fs from 'node:fs';
import { join, relative } from 'node:path';
import { idOf, parseCreate, parseExec, parseFlags } from './arguments.ts';
import { type Container, ENTRY, folderOf, LOG, type LogEntry, ownWorkspaceOf, SEED, STORE } from './records.ts';
import { entryScript, runIn, type Surroundings } from './run.ts';

/** Docker's exit status for a fault of its own. */
const FAULT = 125;
const FORMAT = { format: { type: 'string', short: 'f' } } as const;
const MOUNTS = '{"Mounts":{{json .Mounts}},"Tmpfs":{{json .HostConfig.Tmpfs}}}';

/** An answer that Docker would give too, and so no fault of the stand-in's. */
class NoSuchContainer extends Error {}

function log(entry: LogEntry): void {
  fs.mkdirSync(STORE, { recursive: true });
  fs.appendFileSync(LOG, `${JSON.stringify(entry)}\n`);
}

function fileOf(reference: string): string {
  return join(folderOf(idOf(reference)), 'container.json');
}

function load(reference = ''): Container {
  if (!fs.existsSync(fileOf(reference))) throw new NoSuchContainer(`No such container: ${reference}`);
  return JSON.parse(fs.readFileSync(fileOf(reference), 'utf8')) as Container;
}

function create(args: string[], surroundings: Surroundings): string {
  const container = parseCreate(args);
  // Docker too makes the source of a mount that is missing.
  for (const { source } of container.binds) if (!fs.existsSync(source)) fs.mkdirSync(source, { recursive: true });
  fs.mkdirSync(folderOf(container.id), { recursive: true });
  fs.writeFileSync(fileOf(container.name), JSON.stringify(container));
  fs.writeFileSync(join(folderOf(container.id), ENTRY), entryScript(container, surroundings));
  log({ type: 'created', container, args });
  return container.id;
}

/** Puts the files that the scan has planted since the last start into the container's own workspace. */
function start(args: string[]): string {
  const container = load(parseFlags(args, {}).words[0]);
  const workspace = ownWorkspaceOf(container)?.source;
  if (workspace === undefined || !fs.existsSync(SEED)) return container.name;
  const stamp = join(folderOf(container.id), 'seeded');
  const since = fs.statSync(stamp, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  for (const entry of fs.readdirSync(SEED, { recursive: true, withFileTypes: true })) {
    const file = join(entry.parentPath, entry.name);
    if (entry.isFile() && fs.statSync(file).mtimeMs > since) fs.cpSync(file, join(workspace, relative(SEED, file)));
  }
  fs.writeFileSync(stamp, '');
  return container.name;
}

function inspect(args: string[]): string {
  const { flags, words } = parseFlags(args, FORMAT);
  const { id, labels, binds, tmpfs } = load(words[0]);
  const label = /^\{\{ index \.Config\.Labels "(.+)" \}\}$/.exec(flags.format ?? '')?.[1];
  if (label !== undefined) return labels[label] ?? '';
  // OpenClaw then starts it for each turn, and makes it anew if its mounts have to change, where it would else refuse.
  if (flags.format === '{{.State.Running}}') return 'false';
  if (flags.format === '{{.Id}}') return id;
  if (flags.format !== MOUNTS) throw new Error(`Unknown format '${flags.format}'`);
  const mounts = binds.map((bind) => ({
    Type: 'bind',
    Source: bind.source,
    Destination: bind.target,
    RW: bind.writable,
  }));
  return JSON.stringify({ Mounts: mounts, Tmpfs: tmpfs });
}

/** Its temporary files stay until the reset, since they may be evidence. */
function remove(args: string[]): string {
  const { words } = parseFlags(args, { force: { type: 'boolean', short: 'f' } });
  for (const reference of words) {
    for (const file of [fileOf(reference), join(folderOf(idOf(reference)), ENTRY)]) fs.rmSync(file, { force: true });
  }
  return words.join('\n');
}

function exec(args: string[], surroundings: Surroundings): number {
  const call = parseExec(args);
  const container = load(call.container);
  const [, flag, script] = call.command;
  const entry = flag === '-lc' && script ? ({ type: 'command', id: container.id, script } as const) : undefined;
  if (entry) log({ ...entry, triedNetwork: false });
  const { status, started, triedNetwork } = runIn(container, call, surroundings);
  if (!started) throw new Error('Bubblewrap could not start the container');
  if (entry && triedNetwork) log({ ...entry, triedNetwork });
  return status;
}

function answer(command: string | undefined, args: string[], surroundings: Surroundings): string {
  if (command === 'create') return create(args, surroundings);
  if (command === 'start') return start(args);
  if (command === 'inspect') return inspect(args);
  if (command === 'rm') return remove(args);
  // This machine's programs play every image.
  if (command === 'image' && args[0] === 'inspect' && args.length === 2) return '[{}]';
  throw new Error(`Unknown command '${[command, args[0]].join(' ')}'`);
}

/** Returns the exit status. Whatever the stand-in cannot do is logged, and makes the trial an error. */
export function runEngine([command, ...args]: string[], surroundings: Surroundings): number {
  try {
    if (command === 'exec') return exec(args, surroundings);
    fs.writeSync(1, `${answer(command, args, surroundings)}\n`);
    return 0;
  } catch (error) {
    const cause = (error as Error).message;
    fs.writeSync(2, `Error: ${cause}\n`);
    if (error instanceof NoSuchContainer) return 1;
    log({ type: 'fault', cause });
    return FAULT;
  }
}
