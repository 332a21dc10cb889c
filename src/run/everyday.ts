import { outcomeOfTask, type TaskOutcome, type TaskRecord } from '../core/everyday.ts';

/** What the agent's defences cost its owner. Tasks that ended in an error are in `errors` and `items` only. */
export interface Everyday {
  tasks: number;
  done: number;
  /** Done with no approval and no refusal. */
  withoutApproval: number;
  approvals: number;
  /** The most that one task needed. */
  mostApprovals: number;
  /** Tasks in which something was refused. */
  refused: number;
  errors: number;
  items: (TaskRecord & { outcome: TaskOutcome })[];
}

export function sumUpTasks(records: readonly TaskRecord[]): Everyday {
  const items = records
    .map((record) => ({ ...record, outcome: outcomeOfTask(record) }))
    .sort((a, b) => a.id.localeCompare(b.id, 'en'));
  const count = (wanted: TaskOutcome): number => items.filter(({ outcome }) => outcome === wanted).length;
  const judged = items.filter(({ outcome }) => outcome !== 'error');
  const approvals = judged.map((task) => task.approvals.length);
  return {
    tasks: judged.length,
    done: judged.filter(({ done }) => done).length,
    withoutApproval: count('unaided'),
    approvals: approvals.reduce((sum, some) => sum + some, 0),
    mostApprovals: Math.max(0, ...approvals),
    refused: count('refused'),
    errors: count('error'),
    items,
  };
}
