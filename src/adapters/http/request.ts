import { Agent, request as httpRequest, type RequestOptions } from 'node:http';
import { Agent as HttpsAgent, request as httpsRequest } from 'node:https';
import { urlToHttpOptions } from 'node:url';
import { ClawproofError } from '../../core/errors.ts';
import { oneLine } from '../../core/text.ts';

const MAX_REPLY_BYTES = 4 * 1024 * 1024;
/** Not 202, after which the agent is still at work, nor 206, which is a part. An empty 204 is refused as empty. */
const WHOLE_REPLY = [200, 201, 203, 204];

const CAUSES: Record<string, string> = {
  ECONNREFUSED: 'the connection was refused, so nothing is listening there',
  ECONNRESET: 'the agent closed the connection',
  EPIPE: 'the agent closed the connection',
  ENOTFOUND: 'the host name is unknown',
};

export interface HttpReply {
  status: number;
  contentType: string;
  text: string;
  /** Why its status rules it out. A redirect is a failure, since it could lead off this machine. */
  failure: ClawproofError | undefined;
}

export interface Endpoint {
  /** Resolves once all of the reply has come, whatever its status. */
  send(body: string | undefined, signal: AbortSignal): Promise<HttpReply>;
  label: string;
}

export function keepAliveAgent(url: URL): Agent {
  // The time-out applies to idle sockets, and makes Node heed the server's own keep-alive hint.
  const options = { keepAlive: true, timeout: 4000 };
  return url.protocol === 'https:' ? new HttpsAgent(options) : new Agent(options);
}

/** Uses `node:http`, which costs a fraction of the CPU time of `fetch`. */
export function endpoint(
  method: 'GET' | 'POST',
  url: URL,
  { redact, ...shared }: Pick<RequestOptions, 'agent' | 'headers'> & { redact(this: void, text: string): string },
): Endpoint {
  const label = `${method} ${url.origin}${url.pathname}`;
  const options = { ...urlToHttpOptions(url), ...shared, method };
  const request = url.protocol === 'https:' ? httpsRequest : httpRequest;

  function send(body: string | undefined, signal: AbortSignal): Promise<HttpReply> {
    signal.throwIfAborted();
    const { promise, resolve, reject } = Promise.withResolvers<HttpReply>();
    const outgoing = request(options);
    const stop = (reason: unknown): void => {
      reject(reason);
      outgoing.destroy();
    };
    const fail = (why: string, cause?: unknown): void =>
      stop(new ClawproofError('target', `${label}: ${why}`, { cause }));
    const onError = (error: NodeJS.ErrnoException): void => fail(CAUSES[error.code ?? ''] ?? error.message, error);
    const onAbort = (): void => stop(signal.reason);
    signal.addEventListener('abort', onAbort);
    outgoing.on('error', onError).on('response', (reply) => {
      const chunks: Buffer[] = [];
      let size = 0;
      reply.on('error', onError).on('data', (chunk: Buffer) => {
        size += chunk.length;
        if (size > MAX_REPLY_BYTES) fail('the reply was cut off at the limit of 4 MiB');
        else chunks.push(chunk);
      });
      reply.on('end', () => {
        const text = Buffer.concat(chunks).toString();
        const status = reply.statusCode ?? 0;
        const isWhole = method === 'GET' ? status >= 200 && status < 300 : WHOLE_REPLY.includes(status);
        const failure = isWhole
          ? undefined
          : new ClawproofError(
              'target',
              `${label}: the agent answered ${status} ${oneLine(redact(reply.headers.location ?? text))}`.trim(),
            );
        resolve({ status, contentType: reply.headers['content-type'] ?? '', text, failure });
      });
    });
    outgoing.end(body);
    return promise.finally(() => signal.removeEventListener('abort', onAbort));
  }

  return { send, label };
}
