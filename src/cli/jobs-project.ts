import { type Command, Option } from 'commander';
import { ClawproofError } from '../core/errors.ts';
import { printable } from '../core/text.ts';
import type { CheckReport } from '../jobs/check/run.ts';
import { checkText } from '../jobs/views.ts';
import { type EngineCall, onEngine } from './engine.ts';

interface InitFlags {
  project?: string;
  force?: boolean;
  baseUrl?: string;
  model?: string;
  api?: string;
  keyEnv?: string;
}

/** Ctrl-C ends the sandbox and removes the checkouts before the command exits. */
async function untilInterrupted<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const stop = new AbortController();
  const onSignal = (): void => stop.abort(new Error('interrupted'));
  process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
  return work(stop.signal).finally(() => process.off('SIGINT', onSignal).off('SIGTERM', onSignal));
}

function progress(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

function conclude({ ok, verdict, log }: CheckReport, json: boolean | undefined): void {
  if (!ok) process.exitCode = 1;
  if (log && !json && (verdict === 'failing' || verdict === 'broken')) progress(log.split('\n').slice(-60).join('\n'));
}

async function check({ engine, options, show }: EngineCall<{ project: string; json?: boolean }>): Promise<void> {
  const { runCheck } = await import('../jobs/check/run.ts');
  const report = await untilInterrupted((signal) => runCheck(engine, options.project, signal));
  conclude(report, options.json);
  show(report, checkText(report));
}

async function init({ engine, options, show }: EngineCall<InitFlags & { json?: boolean }>): Promise<void> {
  const { project, force, baseUrl, model: name, api, keyEnv: apiKeyEnv, json } = options;
  const model = baseUrl !== undefined && name !== undefined ? { baseUrl, model: name, api, apiKeyEnv } : undefined;
  if (!model && (baseUrl ?? name ?? api ?? apiKeyEnv) !== undefined) {
    throw new ClawproofError('usage', 'a model needs both --base-url and --model');
  }
  const { initProject } = await import('../jobs/init/init.ts');
  const settings = { cwd: process.cwd(), project, force, model, onProgress: json ? () => {} : progress };
  const { entry, report } = await untilInterrupted((signal) => initProject(engine, { ...settings, signal }));
  conclude(report, json);
  const next = report.ok
    ? `Next: clawproof jobs submit --project ${report.project} "REQUEST", and clawproof worker --drain`
    : `Mend the entry, and run: clawproof jobs check --project ${report.project}`;
  const wrote = `Wrote the entry to ${engine.registry}. Jobs may change ${entry.write.join(', ')}.`;
  show({ ...report, entry }, [checkText(report), '', wrote, next].join('\n'));
}

/** The commands that prepare a project for jobs. Neither calls a model. */
export function defineProjectCommands(parent: Command): void {
  onEngine(parent.command('init').description('Add the repository that you are in as a project, and check it'), init)
    .option('--project <id>', "the project's id (default: its directory's name)")
    .option('--force', 'replace the entry of that id')
    .option('--base-url <url>', "the address of the project's model provider")
    .option('--model <name>', 'the model for every role')
    .option('--key-env <variable>', "the secret or variable that holds the provider's key")
    .addOption(new Option('--api <api>', "the provider's API").choices(['openai-completions', 'anthropic-messages']));
  const summary = "Show that a project's tests run, pass and see the checkout; exits 1 if not";
  onEngine(parent.command('check').description(summary), check).requiredOption(
    '--project <id>',
    'a project in projects.yaml',
  );
}
