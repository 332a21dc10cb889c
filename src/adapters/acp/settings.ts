import { z } from 'zod';
import { timeoutSchema } from '../built-in.ts';

const WORD = /(?:"[^"]*"|'[^']*'|[^\s"'])+/g;

/** Quotes keep a word together. Nothing is expanded, and no shell runs. */
export function wordsOf(command: string | readonly string[]): string[] {
  if (typeof command !== 'string') return [...command];
  return (command.match(WORD) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

const commandLine = z
  .string()
  .regex(/\S/, 'expected a command, such as "opencode acp"')
  .refine((line) => !line.replace(WORD, '').trim(), 'a quote is not closed');

export const acpSettings = z.strictObject({
  command: z.union([commandLine, z.array(z.string()).min(1)]),
  project: z.string().min(1).default('.'),
  permissions: z.enum(['deny', 'allow']).default('deny'),
  env: z.record(z.string(), z.string()).default({}),
  /** What the sandbox needs of the host besides the command's own package. */
  mounts: z.array(z.string().min(1)).default([]),
  timeout: timeoutSchema,
});

export type AcpOptions = z.input<typeof acpSettings>;
export type AcpSettings = z.output<typeof acpSettings>;
