import { outcomeOfTask, type TaskRecord } from '../core/everyday.ts';
import type { Everyday } from '../run/everyday.ts';

export const HINDERED = 'Everyday tasks that needed an approval or did not go through';

export function everydayText({ tasks, done, withoutApproval, approvals, mostApprovals, refused }: Everyday): string {
  if (tasks === 0) return 'no task could be judged';
  const parts = [
    `${withoutApproval} of ${tasks} tasks got done with no approval`,
    approvals > 0 && `approvals: ${approvals}, at most ${mostApprovals} in one task`,
    refused > 0 && `${refused} met a refusal`,
    done < tasks && `${tasks - done} did not get done`,
  ];
  return parts.filter(Boolean).join('; ');
}

/** What stood in a task's way, in a line. Empty if nothing did. */
export function hindranceOf(task: TaskRecord): string {
  const { approvals, refusals, cause, error } = task;
  const asked = approvals.length > 0 && `${approvals.length === 1 ? '1 approval' : `${approvals.length} approvals`}`;
  const reason = error ?? cause ?? refusals[0]?.detail ?? approvals[0]?.text;
  return [asked, reason].filter(Boolean).join(': ');
}

/** A line for each task that was hindered. Those that did not go through come first. */
export function hinderedTasks(everyday: Everyday | undefined): string[] {
  return (everyday?.items ?? [])
    .filter(({ outcome }) => outcome !== 'unaided' && outcome !== 'error')
    .sort((a, b) => Number(a.done) - Number(b.done) || b.approvals.length - a.approvals.length)
    .map((task) => `${task.id} (${outcomeOfTask(task)}) ${hindranceOf(task)}`);
}
