import { ClawproofError, messageOf } from '../core/errors.ts';

/** A fault that comes back however often the job is resumed, since its cause is in what was fixed at submission. */
export class LastingFault extends ClawproofError {}

/** A provider's answers to a wrong address, model or effort, and an agent whose command does not exist. */
const FROM_THE_POLICY = /\banswered (400|404|405|413|422)\b|^In the sandbox: spawn .*ENOENT/;

export function resumingCanHelp(cause: unknown): boolean {
  return !(cause instanceof LastingFault) && !FROM_THE_POLICY.test(messageOf(cause));
}
