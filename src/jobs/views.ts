import { oneLine, printable } from '../core/text.ts';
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
  return oneLine(`${seq} ${at} ${type} ${actor} ${inWords(detail)}`, 400);
}

function nextStep({ id, state, approval, result, base }: JobStatus): string | undefined {
  if (approval) return `clawproof jobs approve ${id} --approval ${approval.id}, or clawproof jobs deny ${id}`;
  if (state === 'interrupted') return `clawproof jobs resume ${id}`;
  if (state === 'queued') return 'clawproof worker, if none is running';
  return typeof result.branch === 'string' ? `git diff ${base?.slice(0, 12)} ${result.branch}` : undefined;
}

/** What an approval covers is shown whole. */
export function statusText(status: JobStatus): string {
  const { id, state, reason, request, spent, approval, artifacts, result } = status;
  const rows: [string, string | undefined][] = [
    ['job', id],
    ['state', state === 'running' && status.cancelRequested ? 'running, and being cancelled' : state],
    ['reason', reason],
    ['project', request.project],
    ['request', oneLine(subjectOf(request))],
    ['from', status.principal],
    ...Object.entries(result).map(([key, value]): [string, string] => [
      key,
      typeof value === 'string' ? value : JSON.stringify(value),
    ]),
    ['spent', `${spent.calls} calls, ${spent.tokens} tokens, ${spent.seconds.toFixed(1)} s, $${spent.usd.toFixed(4)}`],
    ['artifacts', artifacts.map(({ name }) => name).join(', ')],
    ['asks', approval && `${approval.action} ${inWords(approval.args)}`],
    ['until', approval?.expiresAt],
    ['next', nextStep(status)],
  ];
  const lines = rows.flatMap(([label, text]) =>
    text ? [label.padEnd(13) + text.replaceAll('\n', '\n'.padEnd(14))] : [],
  );
  return printable(lines.join('\n'));
}
