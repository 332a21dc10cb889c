import type { Budget } from '../model/budget.ts';
import { readmit } from './admission.ts';
import type { Engine } from './engine.ts';
import type { Ending, Job } from './job.ts';
import { type GatedAction, type Policy, stricter } from './policy.ts';
import { isRefusal } from './refusal.ts';
import { authorise, type Effect, hadPersonsApproval, progressOf, recordEffect } from './store/approvals.ts';
import { type Callee, reserve, type Shortfall, settle } from './store/budget.ts';
import { type Claim, type Lease, underLease } from './store/leases.ts';
import { readSecret } from './store/secrets.ts';
import type { Held, Store } from './store/store.ts';

const UNITS = { tokens: 'tokens', calls: 'calls', ms: 'time', microUsd: 'money' };

/** Why a run goes no further: the job has ended, or has a question for a person. */
export type Halt = Ending | { state: 'waiting_approval'; reason: string; effect: Effect };

/** Unwinds a run, as an exception or as its signal's reason. */
export class Halted extends Error {
  override readonly name = 'Halted';
  readonly halt: Halt;

  constructor(halt: Halt) {
    super(halt.reason ?? `the job is ${halt.state}`);
    this.halt = halt;
  }
}

export function overBudget(shortfall: Shortfall): Halted {
  const reason = `the ${shortfall.period}'s budget has run out of ${UNITS[shortfall.dimension]}`;
  return new Halted({ state: 'waiting_approval', reason, effect: { action: 'budget', args: { ...shortfall } } });
}

export interface GatedEffect extends Effect {
  action: GatedAction;
  /** For the person who is asked. */
  summary: string;
  /** One approval covers every later use, for as long as the policy would still be content with it. */
  recurs?: boolean;
  /** Asks even where the policy says `auto`, since the effect goes beyond what the owner had in mind. */
  needsPerson?: boolean;
  perform?(): Promise<void>;
  /** Asked when an earlier worker began the effect and left no record of its end. */
  happened?(): Promise<boolean>;
}

/** One worker's turn at one job: all that a workflow can do to the store, the budget and the world. */
export class Run {
  /** As it was claimed. */
  readonly job: Job;
  /** Set for a worker that only helps the job's own. */
  readonly share: Claim['share'];
  readonly store: Store;
  /** This run's own, and removed afterwards. */
  readonly directory: string;
  readonly #engine: Engine;
  readonly #lease: Lease;
  readonly #abort = new AbortController();

  constructor(engine: Engine, claimed: Claim, directory: string) {
    this.job = claimed.job;
    this.share = claimed.share;
    this.store = engine.store;
    this.directory = directory;
    this.#engine = engine;
    this.#lease = claimed.lease;
  }

  /** Where the results of set-ups are kept between jobs. */
  get setups(): string {
    return this.#engine.setups;
  }

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  /** The first reason stands. */
  stop(reason: unknown): void {
    this.#abort.abort(reason);
  }

  write<T>(change: (held: Held) => Promise<T>): Promise<T> {
    return underLease(this.store, this.#lease, change);
  }

  /** Writes that the job is about to do something, unless it has been cancelled. */
  async begin<T>(change: (held: Held) => Promise<T>): Promise<T> {
    this.signal.throwIfAborted();
    return this.write((held) => {
      if (held.job.cancelRequested) throw new Halted({ state: 'cancelled' });
      return change(held);
    });
  }

  /** Fails the job unless the registry still admits it. Returns the registry's approval modes. */
  async readmit(): Promise<Policy['approvals']> {
    const answer = await readmit(this.#engine.registry, this.job);
    if (!isRefusal(answer)) return answer;
    // A registry that cannot be used may be one that is being edited, so the job can be resumed.
    const state = answer.refused === 'invalid_config' ? 'interrupted' : 'failed';
    throw new Halted({ state, reason: `no longer admitted: ${answer.message}` });
  }

  async startStage(stage: string): Promise<void> {
    await this.readmit();
    await this.begin(({ tx, job, actor }) => tx.log({ type: 'stage_started', actor, job, detail: { stage } }));
  }

  /** Has an effect happen once, by consuming an approval for it. Halts the run where there is none. */
  async gate(gated: GatedEffect): Promise<void> {
    const { action, args, summary } = gated;
    const effect = { action, args };
    const progress = await this.write((held) => progressOf(held, effect));
    if (progress === 'done' && !gated.recurs) return;
    const allowed = stricter(this.job.policy.approvals[action], (await this.readmit())[action]);
    if (progress === 'done' && allowed !== 'deny') {
      if (allowed === 'auto' || (await this.write((held) => hadPersonsApproval(held, effect)))) return;
    }
    // An effect that may have happened, and cannot be looked up, is repeated only if a person says so.
    const mayRepeat = progress === 'begun' && gated.perform && !gated.happened;
    const mode = stricter(allowed, mayRepeat || gated.needsPerson ? 'ask' : 'auto');
    if (progress !== 'begun' || !(await gated.happened?.())) {
      if (mode === 'deny') throw new Halted({ state: 'failed', reason: `the policy denies "${action}": ${summary}` });
      if (!(await this.begin((held) => authorise(held, effect, mode)))) {
        throw new Halted({ state: 'waiting_approval', reason: summary, effect });
      }
      await gated.perform?.();
    }
    await this.write((held) => recordEffect(held, effect));
  }

  /** The project's secret of that name, or else the worker's variable. The policy gates it, and each read is logged. */
  async readKey(variable: string, baseUrl: string): Promise<string> {
    const summary = `use the key in ${variable} for calls to ${baseUrl}`;
    await this.gate({ action: 'secrets', args: { variable, baseUrl }, summary, recurs: true });
    return this.begin((held) => readSecret(held, this.#engine.keys, variable));
  }

  /** Pays for calls from the job's budget. A call that does not fit stops the whole run. */
  budget(callee: Callee): Budget {
    const costOf = (cost: { inputTokens: number; outputTokens: number; usd?: number | undefined }) => ({
      tokens: Math.ceil(cost.inputTokens + cost.outputTokens),
      microUsd: Math.ceil((cost.usd ?? 0) * 1e6),
    });
    const stopping = (error: unknown): never => {
      this.stop(error);
      throw error;
    };
    return {
      reserve: async (most) => {
        const id = await this.begin((held) => reserve(held, callee, costOf(most))).catch(stopping);
        if (typeof id !== 'string') return stopping(overBudget(id));
        return {
          settle: (cost, outcome) =>
            this.write((held) => settle(held, id, outcome, costOf(cost))).catch((error: unknown) => this.stop(error)),
        };
      },
    };
  }
}
