import { realpath } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { ClawproofError } from '../core/errors.ts';
import { parseYaml, readTextFile } from '../config/yaml-file.ts';
import { digestOf, sha256 } from './digest.ts';
import { openSource, type Source } from './git/source.ts';
import type { Job, JobRequest, Onward } from './job.ts';
import { approvalsOf, ownerPolicy, type Policy, previewOf, remoteOf, tighten } from './policy.ts';
import { isRefusal, type Refusal, refusal } from './refusal.ts';
import {
  hostPath,
  type ProjectEntry,
  REPOSITORY_POLICY,
  type Registry,
  readRegistry,
  repositoryPolicySchema,
  unknownName,
} from './registry.ts';

export interface Snapshot {
  base: string | undefined;
  policy: Policy;
}

type Granted = { registry: Registry; project: ProjectEntry };

export function contains(root: string, path: string): boolean {
  return path === root || path.startsWith(root.endsWith(sep) ? root : root + sep);
}

async function refusingMistakes<T>(read: () => Promise<T>): Promise<T | Refusal> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof ClawproofError) || error.code !== 'config') throw error;
    return refusal('invalid_config', error.message, error.hint);
  }
}

/** The project that a request names, with its path made canonical, if the request's action is granted there. */
async function grant(file: string, request: JobRequest): Promise<Granted | Refusal> {
  const registry = await readRegistry(file, request.project);
  const { project } = registry;
  if (!project) return refusal('unknown_project', unknownName('project', request.project, registry.projectIds));
  const action = request.kind === 'change' ? 'modify' : 'scan';
  if (!project.actions.includes(action)) {
    const hint = `Add it to the project's actions in ${file}.`;
    return refusal('not_permitted', `project "${request.project}" does not grant "${action}"`, hint);
  }
  const canonical = (path: string): Promise<string | undefined> =>
    realpath(hostPath(registry, path)).catch(() => undefined);
  const path = await canonical(project.path);
  if (path === undefined) return refusal('invalid_config', `${file}: ${project.path} does not exist`);
  const roots = await Promise.all(registry.roots.map(canonical));
  if (!roots.some((root) => root !== undefined && contains(root, path))) {
    return refusal('invalid_config', `${file}: project "${request.project}" is at ${path}, outside the roots`);
  }
  return { registry, project: { ...project, path, budget: request.budget ?? project.budget } };
}

async function tightenedAt(source: Source, commit: string, policy: Policy): Promise<Policy> {
  const asked = await source.readFile(commit, REPOSITORY_POLICY);
  return tighten(policy, parseYaml(asked ?? '', REPOSITORY_POLICY, repositoryPolicySchema));
}

/** A follow-up starts from its forerunner's branch, under the policies of both that and the project's own branch. */
async function startingPoint(source: Source, owner: Policy, earlier: Job | undefined): Promise<Snapshot> {
  const tip = await source.resolve(owner.branch);
  const policy = await tightenedAt(source, tip, owner);
  if (!earlier) return { base: tip, policy };
  const base = await source.resolve(String(earlier.result.branch));
  const follows = {
    start: (await source.mergeBase(tip, base)) || (earlier.policy.follows?.start ?? earlier.base ?? tip),
  };
  return { base, policy: { ...(await tightenedAt(source, base, policy)), follows } };
}

async function snapshotChange(owner: Policy, deliver: Onward | undefined, earlier?: Job): Promise<Snapshot | Refusal> {
  const source = await openSource(owner.path);
  const { base, policy } = await startingPoint(source, owner, earlier);
  if (deliver === undefined) return { base, policy };
  if (policy.approvals[deliver] === 'deny') {
    return refusal('not_permitted', `the project's policy denies "${deliver}"`, `See approvals.${deliver}.`);
  }
  if (deliver === 'deploy') {
    return policy.preview ? { base, policy } : refusal('invalid_config', "a deployment needs the project's preview");
  }
  if (policy.remote === undefined || (deliver === 'merge' && policy.branch === undefined)) {
    return refusal(
      'invalid_config',
      `a ${deliver} needs the project's remote${deliver === 'merge' ? ' and branch' : ''}`,
    );
  }
  // Git runs a local remote's hooks, and the project's own must never run.
  const local = await realpath(policy.remote.replace(/^file:\/\//, '')).catch(() => undefined);
  const sharesObjects = (path: string): boolean =>
    [join(path, 'objects'), join(path, '.git/objects')].includes(source.objects);
  if (local !== undefined && (contains(policy.path, local) || sharesObjects(local))) {
    return refusal('invalid_config', "the project's remote is the project itself");
  }
  return { base, policy };
}

async function snapshotScan(policy: Policy, { registry, project }: Granted): Promise<Snapshot | Refusal> {
  if (project.scan === undefined) {
    return refusal('invalid_config', `${registry.file}: the project has no "scan", the path of a scan's configuration`);
  }
  const file = hostPath(registry, project.scan);
  const digest = sha256(await readTextFile(file));
  return { base: undefined, policy: { ...policy, scan: { file, digest, share: project.scanShare } } };
}

/** Decides whether a request may become a job, and freezes what it will work from. `earlier` is the job that it follows. */
export function admit(file: string, request: JobRequest, earlier?: Job): Promise<Snapshot | Refusal> {
  return refusingMistakes(async () => {
    const granted = await grant(file, request);
    if (isRefusal(granted)) return granted;
    const policy = ownerPolicy(granted.registry, granted.project);
    return request.kind === 'change' ? snapshotChange(policy, request.deliver, earlier) : snapshotScan(policy, granted);
  });
}

/** Checks that the registry still grants what a job was admitted with, and returns today's approval modes. */
export function readmit(file: string, { request, policy }: Job): Promise<Policy['approvals'] | Refusal> {
  return refusingMistakes(async () => {
    const granted = await grant(file, request);
    if (isRefusal(granted)) return granted;
    const { registry, project } = granted;
    const onward = request.kind === 'change' ? request.deliver : undefined;
    const delivers = onward === 'push' || onward === 'merge';
    if (project.path !== policy.path) return refusal('not_permitted', 'the project has moved');
    if (policy.test && !project.actions.includes('test'))
      return refusal('not_permitted', '"test" is no longer granted');
    if (policy.setup?.sources.some((source) => !project.setup?.sources.includes(source))) {
      return refusal('not_permitted', "one of the set-up's sources is no longer listed");
    }
    if (delivers && (remoteOf(registry, project) !== policy.remote || project.branch !== policy.branch)) {
      return refusal('not_permitted', "the project's remote or branch has changed");
    }
    if (onward === 'deploy' && digestOf([previewOf(registry, project)]) !== digestOf([policy.preview])) {
      return refusal('not_permitted', "the project's preview has changed");
    }
    return approvalsOf(project);
  });
}
