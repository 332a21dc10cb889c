import { ClawproofError } from '../core/errors.ts';
import {
  type ApprovalMode,
  hostPath,
  type Limits,
  type ProjectEntry,
  type ProviderEntry,
  REPOSITORY_POLICY,
  type Registry,
  type RepositoryPolicy,
  ROLES,
  type Role,
  unknownName,
} from './registry.ts';

export const DIMENSIONS = ['tokens', 'calls', 'ms', 'microUsd'] as const;
export type Dimension = (typeof DIMENSIONS)[number];
/** Whole numbers. As a limit, an absent dimension has none. */
export type Amounts = Partial<Record<Dimension, number>>;

export type GatedAction = keyof ProjectEntry['approvals'];

export interface RolePolicy {
  provider: string;
  model: string;
  /** `default` leaves it to the provider, as a model that does not reason requires. */
  effort: 'default' | 'low' | 'medium' | 'high';
  /** A path may change only if it matches a pattern in every list. No list means a read-only checkout. */
  write: string[][];
}

/** All that a job may do. It is fixed at submission, and holds no secret. */
export interface Policy
  extends Pick<
    ProjectEntry,
    'path' | 'branch' | 'remote' | 'protect' | 'ephemeral' | 'executables' | 'maxFiles' | 'corrections' | 'mounts'
  > {
  format: 1;
  /** Absent where there is no test command, or no grant to run it. */
  test?: ProjectEntry['test'];
  /** `share` is how many scenarios one worker takes at a time. */
  scan?: { file: string; digest: string; share: number } | undefined;
  preview?: ProjectEntry['preview'];
  setup?: ProjectEntry['setup'];
  history?: ProjectEntry['history'];
  /** For a follow-up. `start` is the last commit of its base that the project's own branch has. */
  follows?: { start: string } | undefined;
  /** The project's paths, where no implementer is set who would have them. Only a check reads them. */
  write?: string[] | undefined;
  roles: Partial<Record<Role, RolePolicy>>;
  providers: Record<string, ProviderEntry>;
  budget: { class: string; mode: 'strict' | 'soft'; job: Amounts; day: Amounts };
  approvals: Record<GatedAction, ApprovalMode>;
}

const DEFAULT_JOB: Limits = { tokens: 5_000_000, calls: 300, minutes: 60 };
const DEFAULT_DAY: Limits = { tokens: 50_000_000, calls: 3000, minutes: 1440 };
const DEFAULT_APPROVALS = {
  push: 'deny',
  merge: 'deny',
  deploy: 'deny',
  secrets: 'auto',
  destructive: 'ask',
  dependencies: 'ask',
} as const;

function amountsOf({ tokens, calls, minutes, usd }: Limits): Amounts {
  const whole = (value: number | undefined, unit: number): number | undefined => value && Math.round(value * unit);
  return { tokens, calls, ms: whole(minutes, 60_000), microUsd: whole(usd, 1e6) };
}

function budgetOf({ budgets, file }: Registry, name: string): Policy['budget'] {
  const classes = new Map(Object.entries({ default: { mode: 'strict' as const, job: {}, day: {} }, ...budgets }));
  const entry = classes.get(name);
  if (!entry) throw new ClawproofError('config', `${file}: ${unknownName('budget class', name, [...classes.keys()])}`);
  const job = amountsOf({ ...DEFAULT_JOB, ...entry.job });
  return { class: name, mode: entry.mode, job, day: amountsOf({ ...DEFAULT_DAY, ...entry.day }) };
}

function roleOf(registry: Registry, project: ProjectEntry, role: Role): RolePolicy | undefined {
  const entry: Partial<Omit<RolePolicy, 'write'>> & { write?: string[] } = {
    ...registry.roles.default,
    ...registry.roles[role],
    ...project.roles.default,
    ...project.roles[role],
  };
  const { provider, model, effort = 'default', write = project.write } = entry;
  if (provider === undefined && model === undefined) return undefined;
  if (provider === undefined || model === undefined) {
    throw new ClawproofError('config', `${registry.file}: the ${role} role needs both a provider and a model`);
  }
  return { provider, model, effort, write: role === 'implementer' || role === 'corrector' ? [write] : [] };
}

function providerOf(registry: Registry, { provider: name, model }: RolePolicy, capsMoney: boolean): ProviderEntry {
  const problem = (message: string, hint?: string): ClawproofError =>
    new ClawproofError('config', `${registry.file}: ${message}`, { hint });
  const entry = new Map(Object.entries(registry.providers)).get(name);
  if (!entry) throw problem(unknownName('provider', name, Object.keys(registry.providers)));
  if (entry.login === 'subscription' || entry.baseUrl === undefined) {
    throw problem(
      `provider "${name}" ${entry.login === 'subscription' ? 'logs in by subscription' : 'has no baseUrl'}`,
      'An agent never holds a login, and each of its calls is metered. Give the provider a baseUrl and an apiKeyEnv.',
    );
  }
  if (capsMoney && !Object.hasOwn(entry.prices, model)) {
    throw problem(`the budget limits money, but provider "${name}" has no price for "${model}"`);
  }
  return { ...entry, mounts: entry.mounts.map((path) => hostPath(registry, path)) };
}

export function stricter(a: ApprovalMode, b: ApprovalMode = 'auto'): ApprovalMode {
  return a === 'deny' || b === 'deny' ? 'deny' : a === 'ask' || b === 'ask' ? 'ask' : 'auto';
}

export function approvalsOf(project: ProjectEntry): Policy['approvals'] {
  return { ...DEFAULT_APPROVALS, ...project.approvals };
}

/** A URL or `host:path` as it is, and a path made absolute. */
export function remoteOf(registry: Registry, { remote }: ProjectEntry): string | undefined {
  return remote === undefined || /^[^/]+:/.test(remote) ? remote : hostPath(registry, remote);
}

/** A preview's commands run in an empty directory, so a program that is named by a relative path is made absolute. */
export function previewOf(registry: Registry, { preview }: ProjectEntry): ProjectEntry['preview'] {
  const located = (command: string[]): string[] =>
    command.map((word, index) => (index === 0 && /^[^/]+\//.test(word) ? hostPath(registry, word) : word));
  return preview && { ...preview, deploy: located(preview.deploy), teardown: located(preview.teardown) };
}

/** The owner's policy for a project whose `path` is already canonical. */
export function ownerPolicy(registry: Registry, project: ProjectEntry): Policy {
  const { path, branch, protect, ephemeral, executables, maxFiles, corrections } = project;
  const budget = budgetOf(registry, project.budget);
  const capsMoney = budget.job.microUsd !== undefined || budget.day.microUsd !== undefined;
  const roles: Policy['roles'] = {};
  const providers: Policy['providers'] = {};
  for (const name of ROLES) {
    const role = roleOf(registry, project, name);
    if (!role) continue;
    roles[name] = role;
    providers[role.provider] = providerOf(registry, role, capsMoney);
  }
  return {
    format: 1,
    path,
    branch,
    protect,
    ephemeral,
    executables,
    maxFiles,
    corrections,
    roles,
    providers,
    budget,
    setup: project.setup,
    history: project.history,
    write: roles.implementer ? undefined : project.write,
    remote: remoteOf(registry, project),
    preview: previewOf(registry, project),
    test: project.actions.includes('test') ? project.test : undefined,
    mounts: project.mounts.map((mount) => ({ ...mount, host: hostPath(registry, mount.host) })),
    approvals: approvalsOf(project),
  };
}

function requirePrices({ roles, providers }: Policy): void {
  for (const { provider, model } of Object.values(roles)) {
    if (Object.hasOwn(providers[provider]?.prices ?? {}, model)) continue;
    const message = `${REPOSITORY_POLICY} limits money, but provider "${provider}" has no price for "${model}"`;
    throw new ClawproofError('config', message, { hint: "Add it to the provider's prices in projects.yaml." });
  }
}

/** Applies what the repository asks for, wherever that is less than the owner allows. */
export function tighten(owner: Policy, asked: RepositoryPolicy): Policy {
  const policy = structuredClone(owner);
  policy.protect.push(...(asked.protect ?? []));
  policy.maxFiles = Math.min(owner.maxFiles, asked.maxFiles ?? Infinity);
  policy.corrections = Math.min(owner.corrections, asked.corrections ?? Infinity);
  for (const role of Object.values(policy.roles)) {
    if (asked.write && role.write.length > 0) role.write.push(asked.write);
  }
  for (const action of Object.keys(owner.approvals) as GatedAction[]) {
    policy.approvals[action] = stricter(owner.approvals[action], asked.approvals?.[action]);
  }
  const limits = amountsOf(asked.budget ?? {});
  for (const dimension of DIMENSIONS) {
    const limit = limits[dimension];
    if (limit !== undefined) policy.budget.job[dimension] = Math.min(limit, owner.budget.job[dimension] ?? Infinity);
  }
  if (limits.microUsd !== undefined) requirePrices(policy);
  return policy;
}

/** The keys of a policy's providers, as far as this process has them. */
export function providerKeys({ providers }: Policy): string[] {
  return Object.values(providers).flatMap(({ apiKeyEnv = '' }) => process.env[apiKeyEnv]?.trim() ?? []);
}

/** What the owner has yet to configure before a change can be made. */
export function missingForChange({ roles }: Policy): string | undefined {
  const unset = ROLES.filter((role) => !roles[role]);
  const fix = (what: string): string => `add ${what} to projects.yaml, and submit the request again`;
  if (unset.length > 0) return `no provider and model are set for ${unset.join(', ')}: ${fix('roles.default')}`;
  if (roles.implementer?.write[0]?.length === 0) return `no path may change: ${fix('write, such as [src/**],')}`;
  return undefined;
}
