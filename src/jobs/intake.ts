import { setTimeout as sleep } from 'node:timers/promises';
import { mapStrings } from '../core/json.ts';
import { admit, type Snapshot } from './admission.ts';
import { digestOf } from './digest.ts';
import { providerKeys } from './policy.ts';
import { isRefusal, type Refusal, refusal } from './refusal.ts';
import { insertJob, type Receipt, redelivery, refuse, requireJob, type Submission } from './store/jobs.ts';
import type { Store, Transaction } from './store/store.ts';

const MAX_BATCH = 200;
/** Under load, a batch is given this long to fill, since each costs several starts of Git. */
const GATHER_MS = 50;

interface Waiting {
  submission: Submission;
  barred: Refusal | undefined;
  answer: PromiseWithResolvers<Receipt | Refusal>;
}

/** A worker could follow neither a policy nor a project's id that was redacted. */
function unlessItHoldsSecret(tx: Transaction, project: string, snapshot: Snapshot): Snapshot | Refusal {
  const holder = Object.entries({ project, ...snapshot.policy }).find(
    ([, value]) => JSON.stringify(mapStrings(value, tx.redact)) !== JSON.stringify(value),
  );
  if (!holder) return snapshot;
  const hint = "Take the value out of projects.yaml. A provider's apiKeyEnv and a preview's secrets take its name.";
  return refusal('invalid_config', `"${holder[0]}" holds the value of a secret, which would be stored`, hint);
}

async function record(
  tx: Transaction,
  submission: Submission,
  admitted: Snapshot | Refusal,
): Promise<Receipt | Refusal> {
  const earlier = await redelivery(tx, submission);
  if (earlier) return earlier;
  if (!isRefusal(admitted)) return insertJob(tx, submission, admitted);
  const detail = { operation: 'submit', project: submission.request.project };
  return refuse(tx, admitted, { actor: submission.principal, detail });
}

/**
 * Submissions that arrive while others are being stored share one look at the repository and one commit. Nothing is
 * cached: each is admitted on what was read after it arrived, and answered once it is on disk.
 */
export class Intake {
  readonly #store: Store;
  readonly #registry: string;
  readonly #waiting: Waiting[] = [];
  #busy = false;

  constructor(store: Store, registry: string) {
    this.#store = store;
    this.#registry = registry;
  }

  /** `barred` is a refusal that is already decided. */
  submit(submission: Submission, barred?: Refusal): Promise<Receipt | Refusal> {
    const answer = Promise.withResolvers<Receipt | Refusal>();
    this.#waiting.push({ submission, barred, answer });
    if (!this.#busy) void this.#drain();
    return answer.promise;
  }

  async #drain(): Promise<void> {
    this.#busy = true;
    while (this.#waiting.length > 0) {
      const alike = Map.groupBy(this.#waiting.splice(0, MAX_BATCH), ({ submission, barred }) =>
        digestOf([{ ...submission.request, text: '' }, barred]),
      );
      for (const group of alike.values()) {
        await this.#take(group).catch((error: unknown) => group.forEach(({ answer }) => answer.reject(error)));
      }
      if (this.#waiting.length > 0 && this.#waiting.length < MAX_BATCH) await sleep(GATHER_MS);
    }
    this.#busy = false;
  }

  /** The requests of a group differ only in their text, on which admission does not depend. */
  async #take(group: Waiting[]): Promise<void> {
    const { submission, barred } = group[0]!;
    const { request } = submission;
    const follows = !barred && request.kind === 'change' ? request.follows : undefined;
    const earlier = follows === undefined ? undefined : await requireJob(this.#store.db, follows);
    const admitted = barred ?? (await admit(this.#registry, request, earlier));
    if (!isRefusal(admitted)) for (const secret of providerKeys(admitted.policy)) this.#store.conceal(secret);
    const answers = await this.#store.write(async (tx) => {
      const storable = isRefusal(admitted) ? admitted : unlessItHoldsSecret(tx, submission.request.project, admitted);
      const answers = new Map<Waiting, Receipt | Refusal>();
      for (const waiting of group) answers.set(waiting, await record(tx, waiting.submission, storable));
      return answers;
    });
    for (const [{ answer }, value] of answers) answer.resolve(value);
  }
}
