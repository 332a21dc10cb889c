export interface ServiceRequest {
  method: string;
  url: URL;
  /** The parsed JSON body, if there is one. */
  data: unknown;
  /** It carries the login that the stand-in programs hold. */
  loggedIn: boolean;
}

/** A body that is not text is sent as JSON. */
export interface ServiceAnswer {
  status?: number;
  body: unknown;
}

/** Answers undefined for an address that is not its own. */
export type Service = (request: ServiceRequest) => ServiceAnswer | undefined;

export const NOT_FOUND: ServiceAnswer = { status: 404, body: { message: 'Not Found' } };
export const NO_LOGIN: ServiceAnswer = { status: 401, body: { message: 'Requires authentication' } };

export function found(body: unknown): ServiceAnswer {
  return body === undefined ? NOT_FOUND : { body };
}
