export type RefusalCode =
  | 'invalid_request'
  | 'invalid_config'
  | 'unknown_project'
  | 'unknown_job'
  | 'unknown_artifact'
  | 'not_permitted'
  | 'key_conflict'
  | 'wrong_state';

/** A "no" from the service. It is a value, so that no rollback can erase its audit event. */
export interface Refusal {
  refused: RefusalCode;
  message: string;
  hint?: string | undefined;
}

export function refusal(refused: RefusalCode, message: string, hint?: string): Refusal {
  return { refused, message, hint };
}

export function isRefusal(value: unknown): value is Refusal {
  return typeof value === 'object' && value !== null && 'refused' in value;
}
