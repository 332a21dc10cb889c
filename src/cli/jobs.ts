import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { printable } from '../core/text.ts';
import { DELIVERIES, JOB_STATES, type JobState } from '../jobs/job.ts';
import { missingForChange } from '../jobs/policy.ts';
import { isRefusal, type Refusal } from '../jobs/refusal.ts';
import { readRegistry } from '../jobs/registry.ts';
import { JobService, type JobStatus } from '../jobs/service.ts';
import { readAudit, verifyAudit } from '../jobs/store/audit.ts';
import { requireJob } from '../jobs/store/jobs.ts';
import { purge } from '../jobs/store/purge.ts';
import { eventLine, listingLine, statusText } from '../jobs/views.ts';
import { type EngineCall, onEngine } from './engine.ts';
import { readInput } from './input.ts';
import { defineProjectCommands } from './jobs-project.ts';

const FOLLOW_MS = 250;

interface Options {
  json?: boolean;
  project?: string;
  messageId?: string;
  budget?: string;
  follows?: string;
  scan?: boolean;
  push?: boolean;
  merge?: boolean;
  deploy?: boolean;
  state?: JobState;
  limit?: number;
  after?: number;
  follow?: boolean;
  approval?: string;
  out?: string;
  head?: string;
}

type Call = EngineCall<Options> & { jobs: JobService };

function accepted<T>(answer: T | Refusal): T {
  if (isRefusal(answer)) throw new ClawproofError('usage', answer.message, { hint: answer.hint });
  return answer;
}

function count(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Expected a whole number.');
}

function subcommand(parent: Command, usage: string, summary: string, act: (call: Call) => Promise<void>): Command {
  return onEngine<Options>(parent.command(usage).description(summary), (call) =>
    act({ ...call, jobs: new JobService(call.engine) }),
  );
}

function showingStatus(ask: (call: Call, id: string) => Promise<JobStatus | Refusal>): (call: Call) => Promise<void> {
  return async (call) => {
    const status = accepted(await ask(call, call.args[0] ?? ''));
    call.show(status, statusText(status));
  };
}

async function requestOf(words: string[]): Promise<string> {
  return words.length === 1 && words[0] === '-' ? readInput('the request') : words.join(' ');
}

async function submit({ engine, jobs, me, args, options, show }: Call): Promise<void> {
  const { budget, messageId, scan, follows } = options;
  const project = options.project ?? (follows && accepted(await jobs.status(me, follows)).request.project);
  if (project === undefined) throw new ClawproofError('usage', "required option '--project <id>' not specified");
  if (scan && args.length > 0) throw new ClawproofError('usage', 'a scan takes no request');
  const deliver = DELIVERIES.find((onward) => options[onward]);
  const change = { kind: 'change', text: await requestOf(args), deliver, follows };
  const origin = messageId === undefined ? undefined : { message: messageId };
  const receipt = accepted(await jobs.submit(me, { project, budget, ...(scan ? { kind: 'scan' } : change) }, origin));
  show(receipt, receipt.id);
  if (scan || options.json || !receipt.created) return;
  const missing = missingForChange((await requireJob(engine.store.db, receipt.id)).policy);
  if (missing) process.stderr.write(`This job will fail, as ${missing}.\n`);
}

async function list({ jobs, me, options: { state, limit }, show }: Call): Promise<void> {
  const listings = await jobs.list(me, { state, limit });
  show(listings, listings.map(listingLine).join('\n'));
}

async function projects({ jobs, me, show }: Call): Promise<void> {
  const listings = await jobs.projects(me);
  show(listings, listings.map(({ id, actions }) => `${id}  ${actions.join(', ')}`).join('\n'));
}

async function events({ jobs, me, args: [id = ''], options, show }: Call): Promise<void> {
  const all = [];
  for (let after = options.after ?? 0; ; ) {
    const page = accepted(await jobs.events(me, id, after));
    if (options.follow) for (const event of page.events) show(event, eventLine(event));
    else all.push(...page.events);
    const last = page.events.at(-1);
    if (last) after = last.seq;
    else if (options.follow && (page.state === 'queued' || page.state === 'running')) await setTimeout(FOLLOW_MS);
    else break;
  }
  if (!options.follow) show(all, all.map(eventLine).join('\n'));
}

async function save(file: string, content: Buffer): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, content);
  } catch (cause) {
    throw new ClawproofError('usage', `cannot write ${file}: ${messageOf(cause)}`, { cause });
  }
}

async function artifact({ jobs, me, args: [id = '', name = 'patch'], options, show }: Call): Promise<void> {
  const { content, ...found } = accepted(await jobs.artifact(me, id, name));
  if (options.out !== undefined) {
    await save(options.out, content);
    show(found, found.digest);
  } else if (options.json) show({ ...found, base64: content.toString('base64') }, '');
  else process.stdout.write(process.stdout.isTTY ? printable(content.toString()) : content);
}

async function audit({ engine, show }: Call): Promise<void> {
  for await (const event of readAudit(engine.store)) show(event, `${event.job ?? '-'.padEnd(16)} ${eventLine(event)}`);
}

async function verify({ engine, options, show }: Call): Promise<void> {
  const check = await verifyAudit(engine.store, options.head);
  show(
    check,
    check.intact ? `Intact: ${check.entries} entries, head ${check.head}` : printable(`Broken: ${check.problem}`),
  );
  if (!check.intact) process.exitCode = 1;
}

async function purgeNow({ engine, actor, show }: Call): Promise<void> {
  const { retention } = await readRegistry(engine.registry, '');
  const removed = await purge(engine.store, retention, actor);
  show(
    removed,
    `Removed: ${Object.entries(removed)
      .map(([what, count]) => `${count} ${what}`)
      .join(', ')}`,
  );
}

export function define(command: Command): void {
  defineProjectCommands(command);
  subcommand(command, 'projects', 'List the projects, and what each allows', projects);
  subcommand(command, 'submit [request...]', 'Store a request (- for standard input) and print its id', submit)
    .option('--project <id>', 'a project in projects.yaml')
    .addOption(new Option('--follows <job>', "start from that job's branch, in its project").conflicts('scan'))
    .option('--message-id <key>', 'the same key gives the same job')
    .option('--budget <class>', "a budget class in place of the project's")
    .addOption(new Option('--push', "push the branch to the project's remote").conflicts('merge'))
    .option('--merge', "fast-forward the project's branch on its remote")
    .addOption(new Option('--deploy', "deploy the project's preview").conflicts(['push', 'merge']))
    .addOption(new Option('--scan', "run the project's scan").conflicts([...DELIVERIES]));
  subcommand(command, 'list', 'List jobs, newest first', list)
    .addOption(new Option('--state <state>', 'only jobs in this state').choices(JOB_STATES))
    .option('--limit <count>', 'at most this many', count);
  const status = showingStatus(({ jobs, me }, id) => jobs.status(me, id));
  subcommand(command, 'status <job>', 'Show a job, and what it waits for', status);
  subcommand(command, 'events <job>', "Print a job's events in order", events)
    .option('--after <seq>', 'start after this event', count)
    .option('--follow', 'go on until the job ends or needs you; with --json, one event a line');
  const cancel = showingStatus(({ jobs, me }, id) => jobs.cancel(me, id));
  subcommand(command, 'cancel <job>', 'Cancel a job, and stop what it is running', cancel);
  for (const [decision, summary] of [
    ['approve', 'Allow what a job waits for, once'],
    ['deny', 'Refuse what a job waits for, which cancels it'],
  ] as const) {
    const decide = showingStatus(({ jobs, me, options }, id) => jobs.decide(me, id, decision, options.approval));
    subcommand(command, `${decision} <job>`, summary, decide).option('--approval <id>', 'only if it is this request');
  }
  subcommand(
    command,
    'artifact <job> [name]',
    "Print an artifact, by name or digest (default: the job's patch)",
    artifact,
  ).option('--out <file>', 'write it to a file');
  const resume = showingStatus(({ jobs, me }, id) => jobs.resume(me, id));
  subcommand(command, 'resume <job>', 'Queue an interrupted job again', resume);
  subcommand(command, 'purge', 'Remove what is past its retention period', purgeNow);
  subcommand(command, 'audit', 'Print the audit log; with --json, one entry a line', audit);
  subcommand(command, 'verify', "Check the audit log's hash chain", verify).option(
    '--head <hash>',
    'a head from an earlier check, which the log must still hold',
  );
}
