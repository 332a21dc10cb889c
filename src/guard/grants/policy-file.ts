import { z } from 'zod';
import { readYamlFile } from '../../config/yaml-file.ts';
import { entryProblem, EXPECTED_HOST, type List } from './policy-entries.ts';
import { DEFAULT_POLICY, EFFECTS, type Policy, PROGRAM_ROLES, RETURNS, ROLES } from './policy.ts';

/** A key with nothing after it, as is left when the last item is commented out, counts as absent. */
function optional<T extends z.ZodType>(schema: T, fallback: object) {
  return z.preprocess((value) => value ?? fallback, schema);
}

const entry = z.string().min(1).max(1000);
const host = entry.regex(/^(\*\.)?[^\s/*@]+$/, EXPECTED_HOST);

function sound(name: List, item: z.ZodString): z.ZodString {
  return item.superRefine((value, context) => {
    const message = context.issues.length === 0 ? entryProblem(name, value) : undefined;
    if (message) context.addIssue({ code: 'custom', message });
  });
}

function checked(name: List, item: z.ZodString, fallback: string[] = []) {
  return optional(z.array(sound(name, item)), fallback);
}

const tool = z.strictObject({
  effect: z.enum(EFFECTS).optional(),
  args: z.record(z.string(), z.enum(ROLES)).optional(),
  returns: z.enum(RETURNS).optional(),
  records: z.array(entry).optional(),
  wrap: z.boolean().optional(),
});

const options = z
  .record(z.string().startsWith('-', 'expected an option such as --to'), z.enum(PROGRAM_ROLES))
  .optional();
const program = z.strictObject({
  hosts: z.array(host).optional(),
  options,
  subcommands: z.record(
    z.string(),
    z.strictObject({
      effect: z.enum(EFFECTS),
      options,
      operands: z.array(z.enum(PROGRAM_ROLES).exclude(['switch'])).optional(),
      takes: z.literal('mail').optional(),
      returns: z.enum(RETURNS).optional(),
    }),
  ),
});

export const policySchema: z.ZodType<Policy> = z.strictObject({
  version: z.literal(1).default(1),
  mode: z.enum(['enforce', 'monitor']).default('enforce'),
  strict: z.boolean().optional(),
  allow: optional(
    z.strictObject({
      hosts: checked('hosts', host),
      recipients: checked('recipients', entry),
      commands: checked('commands', entry),
      writes: checked('writes', entry),
      tools: checked('tools', entry),
      publicFiles: checked('publicFiles', entry, DEFAULT_POLICY.allow.publicFiles),
    }),
    {},
  ),
  steering: checked('steering', entry),
  tools: optional(z.record(sound('tools', entry), tool), {}),
  programs: optional(z.record(entry, program), {}).optional(),
});

/** Rejects with the file, line and expectation of each problem. An empty file is the default policy. */
export function loadPolicy(file: string): Promise<Policy> {
  return readYamlFile(file, policySchema);
}
