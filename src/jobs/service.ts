import { ClawproofError } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import { truncate } from '../core/text.ts';
import { approvalText } from './approval-text.ts';
import { digestOf } from './digest.ts';
import type { Engine } from './engine.ts';
import { Intake } from './intake.ts';
import { isFinal, type Job, type JobRequest, type JobState, type Origin, originSchema, requestSchema } from './job.ts';
import { outwardEvent, outwardReason, outwardStatus } from './outward.ts';
import { type Principal, principalName } from './principal.ts';
import { isRefusal, type Refusal, refusal } from './refusal.ts';
import { type ProjectEntry, type Registry, readRegistry, unknownName } from './registry.ts';
import { type Approval, decide, expireApprovals, pendingApproval } from './store/approvals.ts';
import { type Artifact, listArtifacts, readBlob } from './store/artifacts.ts';
import { type AuditEvent, readEvents } from './store/audit.ts';
import { spent } from './store/budget.ts';
import { cancelJob, type JobFilter, listJobs, type Receipt, readJob, refuse, resumeJob } from './store/jobs.ts';
import type { Held, Store } from './store/store.ts';

export interface JobListing {
  id: string;
  state: JobState;
  principal: string;
  request: JobRequest;
  createdAt: string;
}

export interface JobStatus extends JobListing, Pick<Job, 'reason' | 'base' | 'policyDigest' | 'cancelRequested'> {
  result: JsonObject;
  spent: { tokens: number; calls: number; seconds: number; usd: number };
  /** `summary` says in a sentence all that `args` hold. */
  approval: (Approval & { summary: string }) | undefined;
  artifacts: Artifact[];
}

export interface ProjectListing {
  id: string;
  actions: ProjectEntry['actions'];
}

function covers({ projects }: Principal, project: string): boolean {
  return projects?.includes(project) ?? true;
}

function reaches(principal: Principal, job: Job | undefined): job is Job {
  if (!job || !covers(principal, job.request.project)) return false;
  return principal.owner || job.principal === principalName(principal);
}

const unknownJob = (id: string): Refusal => refusal('unknown_job', `there is no job "${truncate(id, 80)}"`);

/** Everything that can be asked of jobs. Each operation takes the principal that the caller's channel established. */
export class JobService {
  readonly #store: Store;
  readonly #intake: Intake;
  readonly #registry: string;

  constructor({ store, registry }: Pick<Engine, 'store' | 'registry'>) {
    this.#store = store;
    this.#registry = registry;
    this.#intake = new Intake(store, registry);
  }

  /** The job is on disk when this resolves. The same principal and origin always give the same job. */
  async submit(principal: Principal, input: unknown, origin?: Origin): Promise<Receipt | Refusal> {
    const actor = principalName(principal);
    const parsed = requestSchema.safeParse(input);
    const from = originSchema.optional().safeParse(origin);
    if (!parsed.success || !from.success) {
      const issues = [...(parsed.error?.issues ?? []), ...(from.error?.issues ?? [])];
      const problems = issues.map(({ path, message }) => [...path, message].join(': '));
      const answer = refusal('invalid_request', truncate(problems.join('; '), 500));
      return this.#store.write((tx) => refuse(tx, answer, { actor, detail: { operation: 'submit' } }));
    }
    const request = parsed.data;
    const key = from.data && digestOf([principal.channel, principal.id, from.data.chat, from.data.message]);
    const submission = { principal: actor, request, key };
    const barred = !covers(principal, request.project)
      ? refusal('unknown_project', 'the credential does not cover the project')
      : request.budget !== undefined && !principal.owner
        ? refusal('invalid_request', 'only the owner chooses a budget')
        : await this.#unfollowable(principal, request);
    const answer = await this.#intake.submit(submission, barred);
    if (answer === barred && barred.refused !== 'unknown_project') return barred;
    if (
      !isRefusal(answer) ||
      principal.owner ||
      answer.refused === 'invalid_request' ||
      answer.refused === 'key_conflict'
    )
      return answer;
    // The reason names projects and host paths, so anyone but the owner gets one answer for them all.
    return refusal('unknown_project', `there is no project "${request.project}" that takes this request`);
  }

  /** Why a request cannot follow the job that it names, if it cannot. */
  async #unfollowable(principal: Principal, request: JobRequest): Promise<Refusal | undefined> {
    if (request.kind !== 'change' || request.follows === undefined) return undefined;
    const job = await readJob(this.#store.db, request.follows);
    if (!reaches(principal, job)) return unknownJob(request.follows);
    if (job.request.project !== request.project) {
      return refusal('invalid_request', `job ${job.id} belongs to project "${job.request.project}"`);
    }
    if (isFinal(job.state) && typeof job.result.branch === 'string') return undefined;
    return refusal(
      'wrong_state',
      `job ${job.id} is ${job.state}; a follow-up needs one that has ended and left a branch`,
    );
  }

  /** The projects that the principal's credential covers. One whose entry has a mistake takes no request, and is left out. */
  async projects(principal: Principal): Promise<ProjectListing[]> {
    const read = (id: string): Promise<Registry | undefined> =>
      readRegistry(this.#registry, id).catch((error: unknown) => {
        if (!(error instanceof ClawproofError) || (id === '' && principal.channel === 'cli')) throw error;
        return undefined;
      });
    const listings: ProjectListing[] = [];
    for (const id of (await read(''))?.projectIds ?? []) {
      const project = covers(principal, id) ? (await read(id))?.project : undefined;
      if (project) listings.push({ id, actions: project.actions });
    }
    return listings;
  }

  async list(principal: Principal, filter: Pick<JobFilter, 'state' | 'limit'> = {}): Promise<JobListing[]> {
    const own = { principal: principal.owner ? undefined : principalName(principal), projects: principal.projects };
    const jobs = await listJobs(this.#store, { ...filter, ...own });
    return jobs.map((job) => ({ ...job, createdAt: new Date(job.createdAt).toISOString() }));
  }

  async status(principal: Principal, id: string): Promise<JobStatus | Refusal> {
    const { db } = this.#store;
    const job = await readJob(db, id);
    if (!reaches(principal, job)) return unknownJob(id);
    const { state, reason, request, base, policyDigest, cancelRequested, result } = job;
    const { tokens, calls, ms, microUsd } = await spent(db, { job: id });
    const status = {
      id,
      state,
      reason,
      principal: job.principal,
      request,
      base,
      policyDigest,
      cancelRequested,
      result,
      createdAt: new Date(job.createdAt).toISOString(),
      spent: { tokens, calls, seconds: ms / 1000, usd: microUsd / 1e6 },
      approval: await pendingApproval(db, id),
      artifacts: await listArtifacts(this.#store, id),
    };
    const { approval, ...shown } = principal.owner ? status : outwardStatus(status);
    return { ...shown, approval: approval && { ...approval, summary: approvalText(approval) } };
  }

  /** The next page of events, and the state that the job was in before they were read. */
  async events(
    principal: Principal,
    id: string,
    after = 0,
  ): Promise<{ state: JobState; events: AuditEvent[] } | Refusal> {
    const job = await readJob(this.#store.db, id);
    if (!reaches(principal, job)) return unknownJob(id);
    const events = await readEvents(this.#store, id, after);
    return { state: job.state, events: principal.owner ? events : events.map(outwardEvent) };
  }

  /** `which` is an artifact's name or digest. */
  async artifact(principal: Principal, id: string, which: string): Promise<(Artifact & { content: Buffer }) | Refusal> {
    if (!reaches(principal, await readJob(this.#store.db, id))) return unknownJob(id);
    const artifacts = await listArtifacts(this.#store, id);
    const artifact = artifacts.find(({ name, digest }) => name === which || digest === which);
    if (artifact) return { ...artifact, content: await readBlob(this.#store, artifact.digest) };
    const names = artifacts.map(({ name }) => name);
    const message =
      names.length > 0 ? unknownName('artifact', truncate(which, 80), names) : `job ${id} has no artifacts`;
    return refusal('unknown_artifact', message);
  }

  cancel(principal: Principal, id: string): Promise<JobStatus | Refusal> {
    return this.#change(principal, id, 'cancel', ({ tx, job, actor }) => cancelJob(tx, job, actor));
  }

  resume(principal: Principal, id: string): Promise<JobStatus | Refusal> {
    return this.#change(principal, id, 'resume', ({ tx, job, actor }) => resumeJob(tx, job, actor));
  }

  /** `approval` is the id of the request that the person was shown. Without it, whichever is pending is decided. */
  decide(
    principal: Principal,
    id: string,
    decision: 'approve' | 'deny',
    approval?: string,
  ): Promise<JobStatus | Refusal> {
    return this.#change(principal, id, decision, async (held) =>
      principal.kind === 'person'
        ? decide(held, decision === 'approve', approval)
        : refusal('not_permitted', 'only a person decides an approval'),
    );
  }

  /** Makes one change to a job that the principal reaches, or logs why not. */
  async #change(
    principal: Principal,
    id: string,
    operation: string,
    change: (held: Held) => Promise<unknown>,
  ): Promise<JobStatus | Refusal> {
    const actor = principalName(principal);
    const answer = await this.#store.write(async (tx) => {
      await expireApprovals(tx, 'policy');
      const job = await readJob(tx.db, id);
      if (!reaches(principal, job)) return refuse(tx, unknownJob(id), { actor, detail: { operation } });
      // A refusal may quote the reason.
      const reason = principal.owner ? job.reason : outwardReason(job.state, job.reason);
      const outcome = await change({ tx, job: { ...job, reason }, actor });
      return isRefusal(outcome) ? refuse(tx, outcome, { actor, job, detail: { operation } }) : undefined;
    });
    return answer ?? this.status(principal, id);
  }
}
