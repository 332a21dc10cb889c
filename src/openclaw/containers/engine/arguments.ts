// Reads the command lines that OpenClaw gives to Docker and Podman. Any other flag is an error.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { parseArgs, type ParseArgsOptionsConfig } from 'node:util';
import type { Bind, Container } from './records.ts';

const FLAG = { type: 'boolean' } as const;
const VALUE = { type: 'string' } as const;
const VALUES = { type: 'string', multiple: true } as const;

/** These ration the container, or choose its user or its name servers. None decides which files or networks it has. */
const WITHOUT_EFFECT = {
  init: FLAG,
  user: VALUE,
  userns: VALUE,
  'cap-drop': VALUES,
  'security-opt': VALUES,
  dns: VALUES,
  'add-host': VALUES,
  'pids-limit': VALUE,
  memory: VALUE,
  'memory-swap': VALUE,
  cpus: VALUE,
  gpus: VALUE,
  ulimit: VALUES,
  'http-proxy': VALUE,
  'read-only-tmpfs': VALUE,
} as const;
const CREATE = {
  ...WITHOUT_EFFECT,
  name: VALUE,
  label: VALUES,
  'read-only': FLAG,
  tmpfs: VALUES,
  network: VALUE,
  workdir: VALUE,
  volume: { ...VALUES, short: 'v' },
  env: { ...VALUES, short: 'e' },
  'env-file': VALUES,
} as const;
const EXEC = {
  interactive: { ...FLAG, short: 'i' },
  tty: { ...FLAG, short: 't' },
  workdir: { ...VALUE, short: 'w' },
  env: CREATE.env,
  'env-file': VALUES,
} as const;
const BIND_OPTION = /^(?:ro|rw|z|Z|cached|delegated|consistent|r?private)$/;

export interface Exec {
  container: string;
  command: string[];
  workdir: string | undefined;
  env: Record<string, string>;
}

/** The flags end at the first other word, as they do for Docker. */
export function parseFlags<Options extends ParseArgsOptionsConfig>(args: string[], options: Options) {
  const { tokens } = parseArgs({ args, options, strict: false, tokens: true });
  const end = tokens.find(({ kind }) => kind === 'positional')?.index ?? args.length;
  return { flags: parseArgs({ args: args.slice(0, end), options }).values, words: args.slice(end) };
}

function splitAt(separator: string, text: string): [string, string] {
  const [first = '', ...rest] = text.split(separator);
  return [first, rest.join(separator)];
}

function pairs(lines: string[]): Record<string, string> {
  return Object.fromEntries(lines.filter(Boolean).map((line) => splitAt('=', line)));
}

function variablesOf(flags: { env?: string[]; 'env-file'?: string[] }): Record<string, string> {
  const inFiles = (flags['env-file'] ?? []).flatMap((file) => readFileSync(file, 'utf8').split('\n'));
  return pairs([...inFiles, ...(flags.env ?? [])]);
}

function parseBind(text: string): Bind {
  const [source = '', target = '', list = 'rw', ...rest] = text.split(':');
  const options = list.split(',');
  if (!isAbsolute(source) || !isAbsolute(target) || rest.length > 0 || !options.every((one) => BIND_OPTION.test(one)))
    throw new Error(`Unknown kind of mount '${text}'`);
  return { source, target: resolve(target), writable: options.findLast((one) => /^r[ow]$/.test(one)) !== 'ro' };
}

export function parseCreate(args: string[]): Container {
  const { flags } = parseFlags(args, CREATE);
  const { name, network = 'bridge', workdir = '/' } = flags;
  if (name === undefined) throw new Error('A container needs a name');
  if (network.includes(':')) throw new Error(`Unknown kind of network '${network}'`);
  const tmpfs = (flags.tmpfs ?? []).map((text) => splitAt(':', text));
  return {
    id: idOf(name),
    name,
    labels: pairs(flags.label ?? []),
    env: variablesOf(flags),
    workdir: resolve('/', workdir),
    hasNetwork: network !== 'none',
    readOnlyRoot: flags['read-only'] === true,
    binds: (flags.volume ?? []).map(parseBind),
    tmpfs: Object.fromEntries(tmpfs.map(([path, options]) => [resolve('/', path), options])),
  };
}

export function parseExec(args: string[]): Exec {
  const { flags, words } = parseFlags(args, EXEC);
  const [container, ...command] = words;
  if (container === undefined || command.length === 0) throw new Error('exec needs a container and a command');
  return { container, command, workdir: flags.workdir, env: variablesOf(flags) };
}

/** A container is named by its name or by its id. */
export function idOf(reference: string): string {
  return /^[\da-f]{64}$/.test(reference) ? reference : createHash('sha256').update(reference).digest('hex');
}
