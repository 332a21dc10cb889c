import type { Generated } from 'kysely';
import type { JobState } from '../job.ts';

/** Times are milliseconds since 1970. Free text is stored as JSON, which either database can hold whatever is in it. */
export interface Tables {
  /** One row. Every write transaction locks it first, so writes are serial in either database. */
  head: HeadRow;
  jobs: JobRow;
  policies: { digest: string; content: string };
  /** Apart from `jobs`, so that a key stays closed when its job is gone. */
  replay_keys: { key: string; payload_digest: string; job_id: string };
  audit: AuditRow;
  spending: SpendingRow;
  approvals: ApprovalRow;
  blobs: { digest: string; content: Uint8Array };
  artifacts: { job_id: string; name: string; digest: string; size: number };
  tokens: TokenRow;
  /** `sealed` is the value, encrypted under the key `key_id`. */
  secrets: { project: string; name: string; version: number; key_id: string; sealed: Uint8Array; updated_at: number };
  /** A preview that may be up. `due_at` is when its teardown is next tried. */
  previews: { job_id: string; due_at: number };
  shares: ShareRow;
  /** What a project's tests showed on one commit under one policy, as JSON. */
  checks: { key: string; result: string; at: number };
}

export interface HeadRow {
  id: number;
  version: number;
  seq: number;
  hash: string;
  /** Grows whenever a secret changes, which tells every process to read again what it has to redact. */
  secrets: Generated<number>;
  /** 1 only inside a purge's transaction. It opens the audit log's seal. */
  purging: Generated<number>;
}

export interface TokenRow {
  id: string;
  /** SHA-256 of the token. */
  digest: string;
  /** What it may do, as JSON. */
  scope: string;
  expires_at: number;
  revoked_at: number | null;
}

/** Some of a scan's scenarios, which any worker may run. It has a lease of its own, inside the job's. */
export interface ShareRow {
  job_id: string;
  position: number;
  scenarios: string;
  /** The digests of the pieces of its log. */
  parts: string;
  lease: number;
  lease_until: number;
  done: 0 | 1;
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
  /** The chain covers the detail through its digest, so a purge can empty it. */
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
