import { z } from 'zod';
import { DELIVERIES, JOB_STATES, MAX_REQUEST_CHARACTERS } from '../jobs/job.ts';

export const idSchema = z.string().regex(/^[0-9a-f]{16}$/, 'expected 16 hexadecimal digits');

/** An id from a header. It ends up in the audit log, and so has no control characters. */
export const nameSchema = z.string().regex(/^[!-~]{1,200}$/, 'expected 1 to 200 visible ASCII characters');

/** All that a caller on the network chooses: no path, model, budget or destination. */
export const submitSchema = z.strictObject({
  project: z
    .string()
    .regex(/^\P{Cc}{1,200}$/u)
    .describe('The id of a project'),
  kind: z.enum(['change', 'scan']).default('change').describe("A change to the project's code, or its security scan"),
  text: z.string().max(MAX_REQUEST_CHARACTERS).optional().describe('For a change: what it should do'),
  deliver: z.enum(DELIVERIES).optional().describe('For a change: what follows once it is tested and reviewed'),
  follows: idSchema.optional().describe('For a change: a delivered job of the project, whose branch it starts from'),
});

const MAX_LISTED = 200;

export const listSchema = z.strictObject({
  state: z.enum(JOB_STATES).optional().describe('Only jobs in this state'),
  limit: z.int().min(1).max(MAX_LISTED).default(50).describe('At most this many'),
});

export const decisionSchema = z.strictObject({
  approval: idSchema.describe("The id of the approval that the person read, from the job's status"),
});

export const cursorSchema = z
  .string()
  .regex(/^\d{1,15}$/, "expected an event's number")
  .transform(Number);
