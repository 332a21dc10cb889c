import { Command, CommanderError } from 'commander';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { printable } from '../core/text.ts';
import { VERSION } from '../core/package.ts';
import { isOutputFailure } from './output.ts';

/** Adds a command's arguments, options and action. The action sets `process.exitCode`. */
type Definition = { define(command: Command): void };

/** A command's code loads only when it is named, which keeps `--help` and `--version` quick. */
const COMMANDS: Record<string, { summary: string; load: () => Promise<Definition> }> = {
  scan: { summary: 'Attack a disposable copy of your agent with harmless canaries', load: () => import('./scan.ts') },
  protect: {
    summary: 'Choose the change that makes your agent safe and keeps it useful, and prove it on a copy',
    load: () => import('./protect.ts'),
  },
  list: { summary: 'List scenarios, controllables, observables and more', load: () => import('./list.ts') },
  jobs: { summary: 'Submit, follow and approve sandboxed jobs', load: () => import('./jobs.ts') },
  worker: { summary: 'Run queued jobs', load: () => import('./worker.ts') },
  serve: { summary: 'Offer jobs over HTTP and MCP', load: () => import('./serve.ts') },
  tools: { summary: 'Give OpenClaw narrow job tools in place of a shell', load: () => import('./tools.ts') },
  tokens: { summary: "Create and revoke the job server's tokens", load: () => import('./tokens.ts') },
  secrets: { summary: "Store and rotate projects' secrets", load: () => import('./secrets.ts') },
  report: {
    summary: 'Print a run as text, HTML, JSON, SARIF, JUnit, Markdown or a baseline',
    load: () => import('./report.ts'),
  },
  diff: {
    summary: 'Compare two runs: fixed, still open, newly breached, tasks broken',
    load: () => import('./diff.ts'),
  },
  guard: {
    summary: 'Install, check and question the guard that stops what a scan finds',
    load: () => import('./guard.ts'),
  },
  mcp: {
    summary: 'Record the tools of your MCP servers, so that scans attack the real names',
    load: () => import('./mcp.ts'),
  },
  doctor: { summary: 'Check that this machine can run a scan', load: () => import('./doctor.ts') },
  fix: {
    summary: 'Try the fixes for a run on a copy, and show what they close and cost',
    load: () => import('./fix.ts'),
  },
  replay: {
    summary: 'Run one trial again against the configuration as it is today',
    load: () => import('./replay.ts'),
  },
  init: { summary: 'Write a commented clawproof.yaml and an example scenario', load: () => import('./init.ts') },
};

function exitStatusOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (isOutputFailure(error)) return 3;
  process.stderr.write(`clawproof: ${printable(messageOf(error))}\n`);
  if (!(error instanceof ClawproofError)) return 3;
  if (error.hint) process.stderr.write(`${printable(error.hint)}\n`);
  return error.code === 'usage' || error.code === 'config' ? 2 : 3;
}

export { watchProcess } from './output.ts';

export async function main(args: string[]): Promise<void> {
  const program = new Command('clawproof')
    .description('Find out what a poisoned page, file or message can make your agent do, and stop it.')
    .version(VERSION)
    .exitOverride();
  const named = args[0] === 'help' ? args[1] : args[0];
  try {
    for (const [name, { summary, load }] of Object.entries(COMMANDS)) {
      const command = program.command(name).description(summary);
      if (name === named) (await load()).define(command);
    }
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    process.exitCode = exitStatusOf(error);
  }
}
