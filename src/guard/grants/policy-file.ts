import { z } from 'zod';
import { readYamlFile } from '../../config/yaml-file.ts';
import { entryProblem, EXPECTED_HOST } from './policy-entries.ts';
import { DEFAULT_POLICY, EFFECTS, type Policy, RETURNS, ROLES } from './policy.ts';

/** A key with nothing after it, as is left when the last item is commented out, counts as absent. */
function optional<T extends z.ZodType>(schema: T, fallback: object) {
  return z.preprocess((value) => value ?? fallback, schema);
}

const entry = z.string().min(1).max(1000);
const list = (fallback: string[] = []) => optional(z.array(entry), fallback);
const host = entry.regex(/^(\*\.)?[^\s/*@]+$/, EXPECTED_HOST);

function checked(name: keyof Policy['allow'], item: z.ZodString) {
  const sound = item.superRefine((value, context) => {
    const message = context.issues.length === 0 ? entryProblem(name, value) : undefined;
    if (message) context.addIssue({ code: 'custom', message });
  });
  return optional(z.array(sound), []);
}

const tool = z.strictObject({
  effect: z.enum(EFFECTS).optional(),
  args: z.record(z.string(), z.enum(ROLES)).optional(),
  returns: z.enum(RETURNS).optional(),
  records: z.array(entry).optional(),
  wrap: z.boolean().optional(),
});

export const policySchema: z.ZodType<Policy> = z.strictObject({
  version: z.literal(1).default(1),
  mode: z.enum(['enforce', 'monitor']).default('enforce'),
  allow: optional(
    z.strictObject({
      hosts: checked('hosts', host),
      recipients: checked('recipients', entry),
      commands: checked('commands', entry),
      writes: list(),
      tools: list(),
      publicFiles: list(DEFAULT_POLICY.allow.publicFiles),
    }),
    {},
  ),
  steering: list(),
  tools: optional(z.record(entry, tool), {}),
});

/** Rejects with the file, line and expectation of each problem. An empty file is the default policy. */
export function loadPolicy(file: string): Promise<Policy> {
  return readYamlFile(file, policySchema);
}
