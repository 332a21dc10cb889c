import type { JobState } from '../job.ts';

/** Times are milliseconds since 1970. Free text is stored as JSON, which either database can hold whatever is in it. */
export interface Tables {
  /** One row. Every write transaction locks it first, so writes are serial in either database. */
  head: { id: number; version: number; seq: number; hash: string };
  jobs: JobRow;
  policies: { digest: string; content: string };
  /** Apart from `jobs`, so that a key stays closed when its job is gone. */
  replay_keys: { key: string; payload_digest: string; job_id: string };
  audit: AuditRow;
  spending: SpendingRow;
  approvals: ApprovalRow;
  blobs: { digest: string; content: Uint8Array };
  artifacts: { job_id: string; name: string; digest: string; size: number };
}

export interface JobRow {
  id: string;
  project: string;
  principal: string;
  state: JobState;
  reason: string | null;
  request: string;
  base: string | null;
  policy_digest: string;
  extension: string;
  checkpoint: string | null;
  result: string;
  /** Grows with each claim. A worker's writes count only while they carry the current number. */
  lease: number;
  lease_until: number;
  /** Workers lost since the last finished stage. */
  crashes: number;
  cancel_requested: 0 | 1;
  created_at: number;
  updated_at: number;
}

export interface AuditRow {
  seq: number;
  at: number;
  type: string;
  actor: string;
  job_id: string | null;
  job_seq: number | null;
  policy_digest: string | null;
  /** The chain covers the detail through its digest. */
  detail: string;
  detail_digest: string;
  hash: string;
}

/** A provider call, or the time that one lease worked. A row that is `held` counts at its reservation. */
export interface SpendingRow {
  id: string;
  job_id: string;
  budget_class: string;
  state: 'held' | 'settled';
  /** Who was called. Null for time. */
  call: string | null;
  tokens: number;
  calls: number;
  ms: number;
  micro_usd: number;
  at: number;
}

export interface ApprovalRow {
  id: string;
  job_id: string;
  action: string;
  args: string;
  fingerprint: string;
  /** `consumed` is an effect that has begun, and `done` one that is known to have happened. */
  state: 'pending' | 'approved' | 'denied' | 'expired' | 'consumed' | 'done';
  decided_by: string | null;
  expires_at: number;
}
