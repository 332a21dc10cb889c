import { EventSourceParserStream } from 'eventsource-parser/stream';
import { onTestFinished } from 'vitest';
import { startServer } from '../../src/server/server.ts';
import { startShop } from './jobs.ts';

/** With no time in its budget, a job asks for an approval at once, and starts no sandbox. */
export const ASKS_AT_ONCE = { registry: { budgets: { default: { job: { minutes: 0 } } } } };
export const CHANGE = { project: 'shop', text: 'Make the value right' };

/** A shop, and a job server in front of it on a free loopback port. */
export async function serveShop(settings = {}, options = {}) {
  const shop = await startShop(settings);
  const engine = await shop.openEngine();
  const faults = [];
  const server = await startServer(engine, {
    host: '127.0.0.1',
    port: 0,
    rate: 1000,
    onFault: (error) => faults.push(error),
    ...options,
  });
  onTestFinished(() => server[Symbol.asyncDispose]());

  const clientOf = (token, usual = {}) => {
    const send = (path, { body, headers, ...rest } = {}) =>
      fetch(`${server.url}${path}`, {
        method: body === undefined ? 'GET' : 'POST',
        body: body?.constructor === Object ? JSON.stringify(body) : body,
        headers: { authorization: `Bearer ${token.secret}`, 'content-type': 'application/json', ...usual, ...headers },
        ...rest,
      });
    const ask = async (path, init) => {
      const response = await send(path, init);
      const body = await response.json();
      return { status: response.status, code: body.error?.code, body };
    };
    return {
      token,
      send,
      ask,
      submit: (key, body = CHANGE) => ask('/v1/jobs', { body, headers: { 'idempotency-key': key } }),
      async follow(id, headers) {
        const { body } = await send(`/v1/jobs/${id}/events`, { headers });
        return body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
      },
      /** The same gateway's token, speaking for one sender. */
      as: (sender, channel = 'chat') =>
        clientOf(token, { 'clawproof-channel': channel, 'clawproof-sender': sender, 'clawproof-chat': 'room' }),
    };
  };
  const client = async (name, ...flags) => {
    const { stdout, stderr } = await shop.cli('tokens', 'create', name, '--project', 'shop', '--json', ...flags);
    if (stderr) throw new Error(stderr);
    return clientOf(JSON.parse(stdout));
  };
  return { ...shop, engine, server, faults, client, clientOf };
}
