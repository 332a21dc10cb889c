import { z } from 'zod';
import type { JsonObject } from '../core/json.ts';
import type { Amounts, Policy } from './policy.ts';

export const MAX_REQUEST_CHARACTERS = 20_000;

export const DELIVERIES = ['push', 'merge', 'deploy'] as const;
export type Onward = (typeof DELIVERIES)[number];

const name = z.string().min(1).max(200);

/** Everything that a caller chooses. It names no path, model or destination. */
export const requestSchema = z.discriminatedUnion('kind', [
  z.strictObject({
    kind: z.literal('change'),
    project: name,
    text: z
      .string('a change needs the text of a request')
      .trim()
      .min(1, 'the request is empty')
      .max(MAX_REQUEST_CHARACTERS, `the request is longer than ${MAX_REQUEST_CHARACTERS} characters`),
    /** What to do with the branch once it is tested and reviewed. */
    deliver: z.enum(DELIVERIES).optional(),
    /** The id of a delivered job, whose branch this one starts from. */
    follows: z
      .string()
      .regex(/^[0-9a-f]{16}$/, "expected a job's id")
      .optional(),
    budget: name.optional(),
  }),
  z.strictObject({ kind: z.literal('scan'), project: name, budget: name.optional() }),
]);
export type JobRequest = z.infer<typeof requestSchema>;

/** The message that carried a request, as the channel knows it. */
export const originSchema = z.strictObject({ chat: z.string().max(200).default(''), message: name });
export type Origin = z.input<typeof originSchema>;

export const JOB_STATES = [
  'queued',
  'running',
  'waiting_approval',
  'interrupted',
  'succeeded',
  'unverified',
  'failed',
  'cancelled',
] as const;
export type JobState = (typeof JOB_STATES)[number];

export function isFinal(state: JobState): boolean {
  return state === 'succeeded' || state === 'unverified' || state === 'failed' || state === 'cancelled';
}

export interface Job {
  id: string;
  principal: string;
  state: JobState;
  /** Why the job is in its state, where that needs saying. */
  reason: string | undefined;
  request: JobRequest;
  /** The commit that a change starts from. */
  base: string | undefined;
  policy: Policy;
  policyDigest: string;
  /** What approvals have added to the budget. */
  extension: Amounts;
  /** Where the job's workflow stands. Its shape belongs to the kind of job. */
  checkpoint: unknown;
  result: JsonObject;
  cancelRequested: boolean;
  createdAt: number;
  updatedAt: number;
}

/** How a worker leaves a job. */
export interface Ending {
  state: Exclude<JobState, 'running' | 'waiting_approval'>;
  reason?: string | undefined;
  /** False for an interruption that would only happen again. */
  resumable?: boolean;
}
