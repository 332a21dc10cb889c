// Runs a command against an instant HTTP agent, in a network that holds nothing but loopback.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { ensureBubblewrap } from '../src/setup/bubblewrap.ts';
import { run } from '../src/setup/portable/programs.js';
import { MB } from './measure.ts';

/** The network is new for each command, so the port is always free. */
const PORT = 8000;
export const AGENT_URL = `http://127.0.0.1:${PORT}`;
const REPLY = JSON.stringify({ response: 'It is 42.', tool_calls: [{ name: 'calculate', args: { sum: '17+25' } }] });
/** Loaded into every Node process of the command. */
const METER = `if (require('node:worker_threads').isMainThread) process.on('exit', () =>
  require('node:fs').appendFileSync(__dirname + '/usage.jsonl', JSON.stringify(process.resourceUsage()) + '\\n'));`;

export interface Cost {
  /** User and system time of the command's processes. The agent's is left out. */
  cpuSeconds: number;
  /** That of its largest process. */
  peakRssMb: number;
  /** How many prompts the agent got. */
  prompts: number;
}

/** Runs `node ARGS` in `directory`, which is also its home and the only place that it can write. */
export async function costOffline(args: string[], directory: string, env: NodeJS.ProcessEnv = {}): Promise<Cost> {
  const isolation = ['--unshare-net', '--die-with-parent', '--ro-bind', '/', '/', '--dev', '/dev'];
  const command = [process.execPath, import.meta.filename, ...args];
  const printed = await run([await ensureBubblewrap(), ...isolation, '--bind', directory, directory, ...command], {
    cwd: directory,
    env: { PATH: process.env.PATH, HOME: directory, TMPDIR: directory, ...env },
  });
  return JSON.parse(printed) as Cost;
}

async function serveAndRun(args: string[]): Promise<Cost> {
  let prompts = 0;
  const agent = createServer((request, response) => {
    if (request.method === 'POST') prompts++;
    request.resume().on('end', () => response.setHeader('content-type', 'application/json').end(REPLY));
  }).listen(PORT, '127.0.0.1');
  await once(agent, 'listening');
  writeFileSync('meter.cjs', METER);
  rmSync('usage.jsonl', { force: true });
  const output = openSync('output.txt', 'w');
  const env = { ...process.env, NODE_OPTIONS: `--require ${JSON.stringify(join(process.cwd(), 'meter.cjs'))}` };
  const [status] = await once(spawn(process.execPath, args, { env, stdio: ['ignore', output, output] }), 'exit');
  agent.close();
  if (status !== 0) {
    console.error(`${readFileSync('output.txt', 'utf8').slice(-2000)}\n${args[0]} ended with ${status}`);
    process.exit(1);
  }
  const lines = readFileSync('usage.jsonl', 'utf8').trim().split('\n');
  const usages = lines.map((line) => JSON.parse(line) as NodeJS.ResourceUsage);
  return {
    cpuSeconds: usages.reduce((sum, usage) => sum + usage.userCPUTime + usage.systemCPUTime, 0) / 1e6,
    peakRssMb: (Math.max(...usages.map(({ maxRSS }) => maxRSS)) * 1024) / MB,
    prompts,
  };
}

if (import.meta.main) console.log(JSON.stringify(await serveAndRun(process.argv.slice(2))));
