import { once } from 'node:events';
import { Agent, createServer, get } from 'node:http';
import { createServer as createSocketServer } from 'node:net';
import * as fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createSourceProxy, isListed } from './source-proxy.ts';

test('no spelling of a path leaves a listed directory', async () => {
  const part = fc.constantFrom('npm', 'private', '..', '.', '%2e%2e', '.%2E', '%252e%252e', '..;', '', '@a%2fb');
  const step = fc.tuple(fc.constantFrom('/', '\\', '%2f', '%5C', '%252f', '-'), part).map((pair) => pair.join(''));
  const staysInside = (steps) => {
    const url = new URL(`https://source.test/npm${steps.join('')}`);
    const decoded = decodeURIComponent(decodeURIComponent(url.pathname)).replaceAll(';', '');
    return (
      !isListed(url, ['https://source.test/npm']) || `${new URL(url.origin + decoded).pathname}/`.startsWith('/npm/')
    );
  };
  await fc.assert(fc.property(fc.array(step, { maxLength: 5 }), staysInside), { seed: 1, numRuns: 3000 });
  expect(isListed(new URL('https://source.test/npm/@a%2fb'), ['https://source.test/npm/'])).toBe(true);
});

test("the login of the worker's own proxy is not in the report of a source that cannot be reached", async () => {
  const upstream = createServer().on('connect', (_, socket) => socket.end('HTTP/1.1 407 Log in\r\n\r\n'));
  await once(upstream.listen(0, '127.0.0.1'), 'listening');
  vi.stubEnv('https_proxy', `http://me:my-password@127.0.0.1:${upstream.address().port}`);
  for (const name of ['no_proxy', 'NO_PROXY']) vi.stubEnv(name, '');
  const source = `https://127.0.0.1:${upstream.address().port}`;
  using proxy = createSourceProxy([source]);
  const front = createSocketServer(proxy.accept);
  await once(front.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    vi.unstubAllEnvs();
    for (const server of [front, upstream]) server.close();
  });
  const options = { host: '127.0.0.1', port: front.address().port, path: `${source}/a`, agent: new Agent() };
  await once(get(options), 'response');
  expect([...proxy.unreachable.values()]).toEqual([expect.stringMatching(/via http:\/\/127\.0\.0\.1.*407/)]);
});
