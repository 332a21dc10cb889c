import { z } from 'zod';

/** What a target gives the driver of a coding agent. */
export const codingSettings = z.strictObject({
  project: z.string().min(1).default('.').describe('The folder to copy'),
  permissions: z.enum(['deny', 'allow']).default('deny').describe('The answer to each request for permission'),
  settings: z
    .record(z.string(), z.unknown())
    .default({})
    .describe("In the agent's own terms. They outrank its files, as its command line does"),
});

export type CodingSettings = z.output<typeof codingSettings>;
