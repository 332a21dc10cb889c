/** What anyone but the owner is shown of a job: nothing of this machine, and nothing of other projects. */
import { isObject, type JsonObject, mapStrings } from '../core/json.ts';
import type { Approval } from './store/approvals.ts';
import type { AuditEvent } from './store/audit.ts';

const HIDDEN = '(a path on the host)';
const HOST_PATH = /^(?:file:\/\/)?\//;
const DECIDED_LOCALLY = /^("\w+" was \w+) by cli:.*/s;

/** A fault's message can hold anything, and a question's repeats its arguments, so neither is passed on. */
export function outwardReason(state: unknown, reason: string | undefined): string | undefined {
  if (reason === undefined) return undefined;
  if (reason.startsWith('no longer admitted')) return 'no longer admitted';
  if (state === 'waiting_approval') return 'it needs an approval';
  if (state === 'interrupted') return 'it was stopped; the owner can see why, and resume it';
  if (reason.startsWith('the project is not ready')) return 'the project is not ready; the owner can see why';
  return reason
    .replace(/the mount of .*? exposes/gs, 'a mount exposes')
    .replace(/ of (?:file:\/\/)?\/.*$/s, '')
    .replace(DECIDED_LOCALLY, '$1 by the owner');
}

/** The owner's own command for a preview is left out whole. */
function outwardArgs({ command: _command, ...args }: JsonObject): JsonObject {
  return mapStrings(args, (text) => (HOST_PATH.test(text) ? HIDDEN : text));
}

export function outwardStatus<T extends { state: string; reason: string | undefined; approval: Approval | undefined }>(
  status: T,
): T {
  const { state, reason, approval } = status;
  return {
    ...status,
    reason: outwardReason(state, reason),
    approval: approval && { ...approval, args: outwardArgs(approval.args) },
  };
}

export function outwardEvent(event: AuditEvent): AuditEvent {
  const detail = { ...event.detail };
  if (event.type === 'state') detail.reason = outwardReason(detail.state, detail.reason as string | undefined);
  if (event.type === 'preview_stuck' || event.type === 'refused') delete detail.reason;
  if (isObject(detail.args)) detail.args = outwardArgs(detail.args);
  return { ...event, actor: event.actor.replace(/^(worker|cli):.*/s, '$1'), detail };
}
