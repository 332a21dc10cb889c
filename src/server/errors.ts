import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { z } from 'zod';
import { truncate } from '../core/text.ts';
import { isRefusal, type Refusal } from '../jobs/refusal.ts';
import { isOutage } from '../jobs/store/faults.ts';

/** Every code that a caller can meet, with its status. A code never changes its meaning. */
export const STATUS = {
  invalid_request: 400,
  unauthenticated: 401,
  not_permitted: 403,
  forbidden_host: 403,
  forbidden_origin: 403,
  not_found: 404,
  unknown_project: 404,
  unknown_job: 404,
  unknown_artifact: 404,
  timeout: 408,
  key_conflict: 409,
  wrong_state: 409,
  too_large: 413,
  unsupported_type: 415,
  invalid_config: 422,
  rate_limited: 429,
  internal: 500,
  unavailable: 503,
} as const satisfies Record<string, ContentfulStatusCode>;
export type ErrorCode = keyof typeof STATUS;

/** Ends a request with an answer that is meant for the caller. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.code = code;
  }

  get retryable(): boolean {
    return this.code === 'rate_limited' || this.code === 'unavailable' || this.code === 'timeout';
  }

  toJSON(): object {
    return { error: { code: this.code, message: this.message, retryable: this.retryable } };
  }
}

/** A fault's own words may name this machine's paths, so only the operator hears them. */
export function forCaller(error: unknown, onFault: (error: unknown) => void): ApiError {
  if (error instanceof ApiError) return error;
  onFault(error);
  return isOutage(error)
    ? new ApiError('unavailable', 'the database is out of reach; send the same request again')
    : new ApiError('internal', 'the server could not do this; its operator can see why');
}

export function accepted<T>(answer: T | Refusal): T {
  if (isRefusal(answer)) throw new ApiError(answer.refused, answer.message);
  return answer;
}

export function parsed<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => [what, ...path, message].join(': '));
  throw new ApiError('invalid_request', truncate(problems.join('; '), 500));
}
