/** `usage` and `config` are the user's to correct (exit status 2). The others leave a run inconclusive (3). */
export type ErrorCode = 'usage' | 'config' | 'setup' | 'sandbox' | 'target' | 'model' | 'budget' | 'timeout' | 'store';

/** A fault. Refusals and verdicts are values, and never thrown. */
export class ClawproofError extends Error {
  override readonly name = 'ClawproofError';
  readonly code: ErrorCode;
  /** The next step to take, where one is known. */
  readonly hint: string | undefined;

  constructor(code: ErrorCode, message: string, options: { hint?: string | undefined; cause?: unknown } = {}) {
    super(message, { cause: options.cause });
    this.code = code;
    this.hint = options.hint;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
