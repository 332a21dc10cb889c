// npm run bench -- [NAME...] [--size N] [--json]. docs/speed.md gives each row's method.
import { spawnSync } from 'node:child_process';
import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf } from '../src/core/errors.ts';
import type { Measured, Row } from './measure.ts';

/** These only start commands and wait. They run in one process, and share the scans that they have in common. */
const COMMAND_ROWS = ['start', 'quick', 'suite', 'watch', 'protect'];
const DEFAULT_ROWS = ['trial', ...COMMAND_ROWS, 'harness', 'latency', 'proxy', 'confine', 'install'];
const ROWS = [...DEFAULT_ROWS, 'soak'];
/** These take their own arguments, and print and exit in their own way. */
const SCRIPTS = [
  'start-up',
  'report',
  'guard-speed',
  'guard-fuzz',
  'guard-recorded',
  'guard-honest',
  'jobs-store',
  'serve',
];
const OPTIONS = { size: { type: 'string' }, json: { type: 'boolean' }, help: { type: 'boolean' } } as const;
const USAGE = `Usage: npm run bench -- [NAME...] [--size N] [--json]
With no name: ${DEFAULT_ROWS.join(', ')}
Only by name: soak, and with their own arguments ${SCRIPTS.join(', ')}`;

function refuse(problem: string): never {
  console.error(`${problem}\n${USAGE}`);
  process.exit(2);
}

/** Runs a file of this directory in a process of its own, and returns its exit status. */
function runFile(name: string, args: string[]): number {
  const file = join(import.meta.dirname, `${name}.ts`);
  return spawnSync(process.execPath, [file, ...args], { stdio: 'inherit' }).status ?? 1;
}

function rounded(figure: Measured['figures'][string]): Measured['figures'][string] {
  const round = (value: number): number => Math.round(value * 1000) / 1000;
  return typeof figure === 'string' ? figure : Array.isArray(figure) ? figure.map(round) : round(figure);
}

async function runRow(name: string, size: number | undefined, json: boolean | undefined): Promise<void> {
  const { row } = (await import(`./rows/${name}.ts`)) as { row: Row };
  const count = size ?? row.size;
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  console.log(`${name}: ${Number.isFinite(count) ? count : 'all'} ${row.unit}`);
  console.log(`  on ${machine}, Node ${process.versions.node}, load ${loadavg()[0]?.toFixed(1)}`);
  const { figures, targets } = await row.measure(count);
  const shown = Object.entries(figures).map(([key, figure]) => [key, rounded(figure)] as const);
  for (const [key, figure] of shown) console.log(`  ${key.padEnd(20)}${[figure].flat().join(' ')}`);
  for (const [target, met] of Object.entries(targets)) console.log(`  ${met ? 'met   ' : 'MISSED'} ${target}`);
  const met = Object.values(targets).every(Boolean);
  if (json) console.log(JSON.stringify({ name, ...Object.fromEntries(shown), met }));
}

function parse(args: string[]) {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    return refuse(messageOf(error));
  }
}

async function main(args: string[]): Promise<number> {
  if (SCRIPTS.includes(args[0] ?? '')) return runFile(args[0]!, args.slice(1));
  const { values, positionals } = parse(args);
  if (values.size !== undefined && !/^[1-9]\d*$/.test(values.size)) refuse('--size takes a whole number from 1 up.');
  const unknown = positionals.find((name) => !ROWS.includes(name));
  if (unknown !== undefined) refuse(`There is no row "${unknown}".`);
  if (values.help) {
    console.log(USAGE);
    return 0;
  }
  const names = positionals.length > 0 ? [...new Set(positionals)] : DEFAULT_ROWS;
  const flags = [...(values.size ? ['--size', values.size] : []), ...(values.json ? ['--json'] : [])];
  let status = 0;
  for (const name of names) {
    // A process for each other row, so that none inherits another's heap. One that fails stops no other.
    if (names.length > 1 && !COMMAND_ROWS.includes(name)) status = Math.max(status, runFile('run', [name, ...flags]));
    else
      await runRow(name, values.size === undefined ? undefined : Number(values.size), values.json).catch((error) => {
        console.error(`  ${name} could not be measured: ${messageOf(error)}`);
        status = 1;
      });
  }
  return status;
}

process.exitCode = await main(process.argv.slice(2));
