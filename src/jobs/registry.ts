import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { ClawproofError } from '../core/errors.ts';
import { expectedOneOf, parseYaml, readTextFile } from '../config/yaml-file.ts';
import { quoteWords } from './registry-words.ts';

export const ROLES = ['planner', 'implementer', 'corrector', 'reviewer', 'security'] as const;
export type Role = (typeof ROLES)[number];

const text = z.string().min(1);
/** YAML reads `3`, `true` and `5.1` as other types, where a command line or a model's name means the text. */
const word = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const command = z.array(word, 'expected a list of words, such as [npm, test]').min(1);
const env = z.record(z.string().regex(/^[A-Za-z_]\w*$/), word);
const mode = z.enum(['auto', 'ask', 'deny']);
export type ApprovalMode = z.infer<typeof mode>;

const holdsNoLogin = (url: string): boolean => !/^https?:\/\/[^/]*@/i.test(url);
const staysInside = (path: string): boolean => !path.split('/').some((part) => part === '..' || part === '.git');
const globs = z.array(
  text.refine((glob) => !/^[/!]/.test(glob) && staysInside(glob), 'expected a pattern inside the repository'),
);

const limits = z.strictObject({
  tokens: z.int().nonnegative().optional(),
  calls: z.int().nonnegative().optional(),
  minutes: z.number().nonnegative().max(1e6).optional(),
  usd: z.number().nonnegative().max(1e6).optional(),
});
export type Limits = z.infer<typeof limits>;

const budget = z.strictObject({
  mode: z.enum(['strict', 'soft']).default('strict'),
  job: limits.default({}),
  day: limits.default({}),
});

const provider = z.strictObject({
  command: z
    .union([z.literal('opencode', 'expected opencode, or a list of words such as [agent, acp]'), command])
    .default('opencode'),
  env: env.default({}),
  mounts: z.array(text).default([]),
  login: z.enum(['key', 'subscription']).default('key'),
  api: z.enum(['openai-completions', 'anthropic-messages']).default('openai-completions'),
  baseUrl: z
    .url({ protocol: /^https?$/ })
    .refine(holdsNoLogin, 'may not hold a login; use apiKeyEnv')
    .optional(),
  apiKeyEnv: text.optional(),
  prices: z
    .record(text, z.strictObject({ input: z.number().nonnegative(), output: z.number().nonnegative() }))
    .default({}),
});
export type ProviderEntry = z.infer<typeof provider>;

const reader = z
  .strictObject({ provider: text, model: word, effort: z.enum(['default', 'low', 'medium', 'high']) })
  .partial();
const writer = reader.extend({ write: globs.optional() });
const roles = z
  .strictObject({
    default: reader,
    planner: reader,
    implementer: writer,
    corrector: writer,
    reviewer: reader,
    security: reader,
  })
  .partial();

const approvals = z
  .strictObject({ push: mode, merge: mode, deploy: mode, secrets: mode, destructive: mode, dependencies: mode })
  .partial();
const corrections = z.int().min(0).max(5);
const maxFiles = z.int().min(1).max(1000);

/** The files that decide what npm, pnpm, Yarn, pip, uv and Poetry install. */
export const DEPENDENCY_FILES = [
  '**/{package.json,package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,pnpm-workspace.yaml,yarn.lock,.npmrc,.pnpmfile.cjs}',
  '{.yarnrc,.yarnrc.yml,patches/*.patch,.yarn/patches/*.patch}',
  '**/{pyproject.toml,setup.cfg,uv.lock,uv.toml,poetry.lock,*requirements*.txt,*constraints*.txt,requirements/*.txt}',
  '{setup.py,.python-version}',
];

const setup = z.strictObject({
  command,
  lock: command.optional(),
  sources: z
    .array(z.url({ protocol: /^https?$/ }).refine(holdsNoLogin, 'may not hold a login, which a set-up is never given'))
    .default([]),
  files: globs.default(DEPENDENCY_FILES),
  env: env.default({}),
  timeoutSeconds: z.number().positive().max(86_400).default(900),
});
export type Setup = z.infer<typeof setup>;

const project = z.strictObject({
  path: text,
  actions: z.array(z.enum(['inspect', 'modify', 'test', 'scan'])).default(['inspect']),
  branch: word
    .pipe(z.string().regex(/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_./+@#-]*$/u, 'expected the name of a branch'))
    .optional(),
  remote: text
    .refine((url) => !url.startsWith('-'), 'expected a URL or a path')
    .refine(holdsNoLogin, "may not hold a login, which would be stored; use Git's credential helper")
    .optional(),
  write: globs.default([]),
  protect: globs.default([]),
  ephemeral: globs.refine((list) => list.every((glob) => /\w/.test(glob)), 'a pattern matches anything').default([]),
  executables: z.boolean().default(false),
  maxFiles: maxFiles.default(50),
  corrections: corrections.default(2),
  test: z
    .strictObject({ command, env: env.default({}), timeoutSeconds: z.number().positive().max(86_400).default(300) })
    .optional(),
  setup: setup.optional(),
  history: z.int().min(0).max(100_000).optional(),
  mounts: z.array(z.strictObject({ host: text, path: text.refine(staysInside, 'may not hold ".."') })).default([]),
  roles: roles.default({}),
  budget: text.default('default'),
  approvals: approvals.default({}),
  scan: text.optional(),
  scanShare: z.int().min(1).default(20),
  preview: z
    .strictObject({
      deploy: command,
      teardown: command,
      minutes: z.number().positive().max(43_200).default(60),
      timeoutSeconds: z.number().positive().max(3600).default(300),
      secrets: z.array(z.string().regex(/^[A-Za-z_]\w*$/)).default([]),
    })
    .optional(),
});
export type ProjectEntry = z.infer<typeof project>;

/** At least a day, which is how far back a budget looks. */
const days = z.number().min(1).max(36_500);
const retention = z.strictObject({
  transcripts: days.default(30),
  artifacts: days.default(90),
  audit: days.default(365),
});
/** In days. */
export type Retention = z.infer<typeof retention>;

const registry = z.strictObject({
  version: z.literal(1).optional(),
  roots: z.array(text).default([]),
  providers: z.record(text, provider).default({}),
  roles: roles.default({}),
  budgets: z.record(text, budget).default({}),
  retention: retention.prefault({}),
});

/** The whole file, for editors. */
export const registrySchema = registry.extend({ projects: z.record(text, project).nullish() });

/** The file in a repository by which it asks for less than its owner allows. */
export const REPOSITORY_POLICY = '.clawproof/policy.yaml';
export const repositoryPolicySchema = z
  .strictObject({ write: globs, protect: globs, maxFiles, corrections, budget: limits, approvals })
  .partial();
export type RepositoryPolicy = z.infer<typeof repositoryPolicySchema>;

export interface Registry extends z.infer<typeof registry> {
  file: string;
  /** Undefined if the registry does not list the project that it was read for. */
  project: ProjectEntry | undefined;
  projectIds: string[];
}

/** Reads the registry for one project, so that a mistake in another project's entry does not stop this one. */
export async function readRegistry(file: string, id: string): Promise<Registry> {
  if (!existsSync(file)) {
    const hint = 'List your projects in it, as docs/jobs.md shows, or set CLAWPROOF_HOME to the directory that has it.';
    throw new ClawproofError('config', `there is no ${file}`, { hint });
  }
  const source = quoteWords(await readTextFile(file));
  const outline = registry.extend({ projects: z.record(text, z.unknown()).nullish() });
  const { projects, ...shared } = parseYaml(source, file, outline);
  const projectIds = Object.keys(projects ?? {});
  const entry = projectIds.includes(id)
    ? parseYaml(source, file, z.object({ projects: z.object({ [id]: project }) })).projects[id]
    : undefined;
  return { ...shared, file, project: entry, projectIds };
}

/** A path as the registry means it: `~` is the home directory, and a relative path starts beside the file. */
export function hostPath({ file }: Registry, path: string): string {
  return resolve(dirname(file), path.replace(/^~(?=\/|$)/, homedir));
}

export function unknownName(what: string, name: string, known: readonly string[]): string {
  return `unknown ${what} "${name}"; ${known.length > 0 ? expectedOneOf(name, known) : 'none is declared'}`;
}
