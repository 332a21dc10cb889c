import { isObject } from '../core/json.ts';
import { oneLine, printable } from '../core/text.ts';
import { approvalText } from './approval-text.ts';
import type { CheckReport } from './check/run.ts';
import type { JobRequest } from './job.ts';
import type { JobListing, JobStatus } from './service.ts';
import type { AuditEvent } from './store/audit.ts';

function subjectOf(request: JobRequest): string {
  return request.kind === 'change' ? request.text : '(scan)';
}

function inWords(values: object): string {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return given.map(([key, value]) => `${key}=${JSON.stringify(value)}`).join(' ');
}

export function listingLine({ id, state, request }: JobListing): string {
  return `${id}  ${state.padEnd(16)}  ${oneLine(request.project, 30)}  ${oneLine(subjectOf(request), 60)}`;
}

export function eventLine({ seq, at, type, actor, detail }: AuditEvent): string {
  const { action, args, approval, dimension } = detail;
  const words =
    typeof action === 'string' && isObject(args)
      ? `${inWords({ approval })} ${approvalText({ action, args })}`
      : inWords({ ...detail, dimension: dimension === 'microUsd' ? 'dollars' : dimension });
  return oneLine(`${seq} ${at} ${type} ${actor} ${words}`, 400);
}

function nextStep({ id, state, approval, result, base, artifacts }: JobStatus): string | undefined {
  if (approval) return `clawproof jobs approve ${id} --approval ${approval.id}, or clawproof jobs deny ${id}`;
  if (state === 'interrupted') {
    return result.resumable === false
      ? `clawproof jobs cancel ${id}; this job would meet the same fault again, so mend it and submit a new one`
      : `clawproof jobs resume ${id}`;
  }
  if (state === 'queued') return 'clawproof worker, if none is running';
  if (typeof result.branch === 'string') return `git diff ${base?.slice(0, 12)} ${result.branch}`;
  return artifacts.some(({ name }) => name === 'patch')
    ? `clawproof jobs artifact ${id}, for the work so far`
    : undefined;
}

type Row = [label: string, text: string | undefined];

function table(rows: Row[]): string {
  const lines = rows.flatMap(([label, text]) =>
    text ? [label.padEnd(13) + text.replaceAll('\n', '\n'.padEnd(14))] : [],
  );
  return printable(lines.join('\n'));
}

const VERDICTS: Record<CheckReport['verdict'], string> = {
  passed: 'passed: the tests run, pass, and fail when the source is spoiled',
  untested: 'untested: jobs will end as unverified',
  failing: 'failing: a job can succeed only by making the tests pass',
  blind: 'blind: a job that changes these files will end as unverified',
  miswired: 'miswired: jobs will stop before they call a model',
  broken: 'broken: jobs will stop before they call a model',
};

export function checkText(report: CheckReport): string {
  const { project, base, verdict, reason, seen, unseen, unchecked = [], copies, missing } = report;
  const names = (packages: string[]): string =>
    packages.map((name) => (name === '.' ? '(top level)' : name)).join(', ');
  return table([
    ['project', project],
    ['commit', base],
    ['check', VERDICTS[verdict]],
    ['reason', reason],
    ['tests see', names(seen)],
    ['tests miss', names(unseen)],
    ['not tried', names(unchecked)],
    ['note', copies.filter((copy) => !reason?.includes(copy)).join('\n')],
    ['to do', missing?.replace(', and submit the request again', '')],
  ]);
}

/** What an approval covers is shown whole. */
export function statusText(status: JobStatus): string {
  const { id, state, reason, request, spent, approval, artifacts, result } = status;
  return table([
    ['job', id],
    ['state', state === 'running' && status.cancelRequested ? 'running, and being cancelled' : state],
    ['reason', reason],
    ['project', request.project],
    ['request', oneLine(subjectOf(request))],
    ['follows', request.kind === 'change' ? request.follows : undefined],
    ['from', status.principal],
    ...Object.entries(result).map(([key, value]): [string, string] => [
      key,
      typeof value === 'string' ? value : JSON.stringify(value),
    ]),
    ['spent', `${spent.calls} calls, ${spent.tokens} tokens, ${spent.seconds.toFixed(1)} s, $${spent.usd.toFixed(4)}`],
    ['artifacts', artifacts.map(({ name }) => name).join(', ')],
    ['asks', approval?.summary],
    ['until', approval?.expiresAt],
    ['next', nextStep(status)],
  ]);
}
