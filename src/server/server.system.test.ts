import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Ajv2020 } from 'ajv/dist/2020.js';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ASKS_AT_ONCE, CHANGE, serveShop } from '../../test/support/job-server.ts';
import { bytesUnder, startShop } from '../../test/support/jobs.ts';
import { sha256 } from '../jobs/digest.ts';
import { checkAddressing, checkExposure } from './exposure.ts';
import { rateLimit } from './rate-limit.ts';

test('over HTTP a request becomes a job, an approval and a patch, all as the OpenAPI document says', async () => {
  const shop = await serveShop({ project: { approvals: { push: 'ask' } } });
  const me = await shop.client('me', '--kind', 'person');
  const document = await (await fetch(`${shop.server.url}/openapi.json`)).json();
  const ajv = new Ajv2020({ validateFormats: false });
  const conforms = (name, value) =>
    expect(ajv.validate(document.components.schemas[name], value), ajv.errorsText()).toBe(true);

  const request = { ...CHANGE, deliver: 'push' };
  const receipts = await Promise.all([1, 2, 3].map(() => me.submit('one', request)));
  expect(receipts.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 200, 202]);
  const { id } = receipts[0].body;
  conforms('Receipt', receipts[0].body);
  const conflict = await me.submit('one');
  expect(conflict).toMatchObject({ status: 409, code: 'key_conflict' });
  conforms('Error', conflict.body);
  const streamed = Array.fromAsync(await me.follow(id));

  await shop.work(id);
  const { body: waiting } = await me.ask(`/v1/jobs/${id}`);
  conforms('Job', waiting);
  const approve = (approval) => me.ask(`/v1/jobs/${id}/approve`, { body: { approval } });
  const stale = await approve('0'.repeat(16));
  expect(stale).toMatchObject({ status: 409, code: 'wrong_state' });
  expect(await approve(waiting.approval.id)).toMatchObject({ status: 200, body: { state: 'queued' } });
  const { result } = await shop.work(id);

  const events = await streamed;
  expect(events.pop()).toMatchObject({ event: 'end', data: '{"state":"succeeded"}' });
  expect(events.map((event) => Number(event.id))).toEqual((await shop.jobs('events', id)).map(({ seq }) => seq));
  conforms('Event', JSON.parse(events[0].data));
  expect((await Array.fromAsync(await me.follow(id, { 'last-event-id': '5' }))).slice(0, -1)).toEqual(events.slice(5));
  expect(JSON.stringify([waiting, stale, events])).not.toContain(shop.home);

  const patch = await me.send(`/v1/jobs/${id}/artifacts/${result.patch}`);
  expect(Object.fromEntries(patch.headers)).toMatchObject({
    etag: `"${result.patch}"`,
    'x-content-type-options': 'nosniff',
  });
  expect(sha256(await patch.text())).toBe(result.patch);
  await shop.engine.store.db
    .updateTable('blobs')
    .set({ content: Buffer.from('altered') })
    .execute();
  expect(await me.ask(`/v1/jobs/${id}/artifacts/patch`)).toMatchObject({ status: 500, code: 'internal' });
  expect(shop.faults).toMatchObject([{ message: expect.stringContaining('does not match its digest') }]);
});

test("one principal cannot read, stream, cancel or approve another's job", async () => {
  const shop = await serveShop(ASKS_AT_ONCE);
  const gateway = await shop.client(
    'gateway',
    '--kind',
    'gateway',
    '--sender',
    'chat:a',
    '--approver',
    'chat:b',
    '--approver',
    'mail:*',
  );
  const { id } = (await gateway.as('a').submit('one')).body;
  const body = { approval: (await shop.work(id)).approval.id };
  const twin = await shop.client('twin', '--kind', 'gateway', '--approver', '*');
  for (const other of [
    gateway.as('b'),
    gateway.as('a', 'mail'),
    twin.as('a'),
    await shop.client('a', '--kind', 'person'),
  ]) {
    for (const path of ['', '/events', '/artifacts/patch', '/cancel', '/approve', '/deny']) {
      const init = /cancel|approve|deny/.test(path) ? { body } : {};
      expect(await other.ask(`/v1/jobs/${id}${path}`, init)).toMatchObject({ status: 404, code: 'unknown_job' });
    }
  }
  expect(await gateway.as('a').ask(`/v1/jobs/${id}/approve`, { body })).toMatchObject({ code: 'not_permitted' });
  expect(await gateway.as('unlisted').submit('one')).toMatchObject({ code: 'not_permitted' });
  expect(await gateway.submit('one')).toMatchObject({ code: 'invalid_request' });
  expect(await (await shop.client('agent')).as('a').ask(`/v1/jobs/${id}`)).toMatchObject({ code: 'not_permitted' });
  const owner = await shop.client('owner', '--kind', 'owner');
  expect(await owner.ask(`/v1/jobs/${id}/deny`, { body })).toMatchObject({ body: { state: 'cancelled' } });
});

test('a token is stored hashed and covers only its scope, and its stream closes when it is revoked or expires', async () => {
  const shop = await serveShop();
  shop.configure({}, { projects: { other: { path: shop.path, actions: ['modify'] } } });
  const me = await shop.client('me', '--operations', 'submit,events');
  const { id } = (await me.submit('one')).body;
  expect(bytesUnder(join(shop.home, 'jobs'))).not.toContain(me.token.secret);
  expect(await me.ask(`/v1/jobs/${id}`)).toMatchObject({ status: 403, code: 'not_permitted' });
  const forbidden = await me.submit('two', { ...CHANGE, project: 'other' });
  shop.configure({}, { projects: { other: null } });
  expect(await me.submit('two', { ...CHANGE, project: 'other' })).toEqual(forbidden);
  expect(forbidden.code).toBe('unknown_project');

  const brief = await shop.client('me');
  const streams = [await brief.follow(id), await me.follow(id)].map((stream) => Array.fromAsync(stream));
  await shop.engine.store.db
    .updateTable('tokens')
    .set({ expires_at: Date.now() + 1000 })
    .where('id', '=', brief.token.id)
    .execute();
  expect(await shop.cli('tokens', 'revoke', me.token.id)).toMatchObject({ status: 0 });
  for (const events of await Promise.all(streams)) {
    expect(events.at(-1)).toMatchObject({ event: 'error', data: expect.stringContaining('unauthenticated') });
  }
  for (const client of [me, brief]) expect(await client.submit('three')).toMatchObject({ status: 401 });
  expect(await shop.cli('tokens', 'create', 'me', '--project', 'shoq')).toMatchObject({ status: 2 });
});

test('malformed, oversized and misaddressed requests get a 4xx with a stable code, and store nothing', async () => {
  const shop = await serveShop();
  const me = await shop.client('me');
  const key = { 'idempotency-key': 'one' };
  const large = JSON.stringify({ ...CHANGE, text: 'x'.repeat(140_000) });
  for (const [status, code, init] of [
    [400, 'invalid_request', { body: '{"project":' }],
    [400, 'invalid_request', { body: Buffer.from('{"project":"shop","text":"\xff"}', 'latin1') }],
    [400, 'invalid_request', { body: '['.repeat(60_000) + ']'.repeat(60_000) }],
    [400, 'invalid_request', { body: CHANGE, headers: {} }],
    [400, 'invalid_request', { body: { project: 'shop' } }],
    ...['budget', 'path', 'model', 'principal'].map((name) => [
      400,
      'invalid_request',
      { body: { ...CHANGE, [name]: 'default' } },
    ]),
    [413, 'too_large', { body: large }],
    [413, 'too_large', { body: new Blob([large]).stream(), duplex: 'half' }],
    [413, 'too_large', { body: CHANGE, headers: { padding: 'x'.repeat(20_000) } }],
    [415, 'unsupported_type', { body: CHANGE, headers: { 'content-type': 'text/plain' } }],
    [401, 'unauthenticated', { body: CHANGE, headers: { authorization: 'Bearer wrong' } }],
    [403, 'forbidden_origin', { body: CHANGE, headers: { origin: 'https://page.test' } }],
    [404, 'not_found', { method: 'DELETE' }],
  ]) {
    expect(await me.ask('/v1/jobs', { headers: key, ...init })).toMatchObject({ status, code });
  }
  expect(await me.ask('/v1/jobs/%00')).toMatchObject({ code: 'unknown_job' });
  const raw = (request) => {
    const socket = connect(shop.server.port, '127.0.0.1');
    socket.write(request);
    return text(socket);
  };
  expect(await raw('GET /openapi.json HTTP/1.1\r\nHost: page.test\r\nConnection: close\r\n\r\n')).toMatch(
    /403[^]*forbidden_host/,
  );
  expect(await raw('hello\r\n\r\n')).toMatch(/400[^]*invalid_request/);
  expect([await shop.jobs('list'), shop.faults]).toEqual([[], []]);
});

test('a caller over the rate or with too many streams is refused, and nobody else is', async () => {
  const shop = await serveShop({}, { rate: 1 });
  const [busy, calm] = [await shop.client('busy'), await shop.client('calm')];
  for (const client of [busy, shop.clientOf({ secret: 'wrong' })]) {
    const answers = await Promise.all(Array.from({ length: 30 }, () => client.ask('/v1/jobs/0')));
    expect(answers).toContainEqual(expect.objectContaining({ status: 429, code: 'rate_limited' }));
  }
  expect(await calm.submit('one')).toMatchObject({ status: 202 });

  const roomy = await serveShop();
  const reader = await roomy.client('reader');
  const path = `/v1/jobs/${(await reader.submit('one')).body.id}/events`;
  const streams = await Promise.all(Array.from({ length: 101 }, () => reader.send(path)));
  expect(streams.filter(({ status }) => status === 429)).toHaveLength(1);
  await Promise.all(streams.map(({ body }) => body.cancel()));
  await expect.poll(async () => (await reader.send(path)).status, { timeout: 30_000 }).toBe(200);
});

test('no run of requests gets more than the burst and the rate allow', async () => {
  const property = fc.property(fc.array(fc.nat(300), { maxLength: 200 }), (gaps) => {
    let [now, admitted] = [0, 0];
    const admit = rateLimit(5, () => now);
    for (const gap of gaps) {
      now += gap;
      try {
        admit('key');
        admitted++;
      } catch {}
    }
    expect(admitted).toBeLessThanOrEqual(10 + now / 200);
    expect(admitted).toBeGreaterThanOrEqual(Math.min(10, gaps.length));
  });
  await fc.assert(property, { seed: 1 });
});

test('an address that others can reach needs a name, and TLS or a declared proxy', () => {
  const [host, url] = ['jobs.test', new URL('https://jobs.test')];
  for (const exposure of [
    { host },
    { host: '' },
    { host, url },
    { host, behindProxy: true },
    { host: '127.0.0.1.test' },
  ]) {
    expect(() => checkExposure(exposure)).toThrow('needs TLS');
  }
  checkExposure({ host, url, behindProxy: true });
  checkAddressing(new Headers({ host, origin: url.origin }), url);
  expect(() => checkAddressing(new Headers({ host, origin: 'http://jobs.test' }), url)).toThrow('another origin');
});

test('serve speaks TLS, and stops in good order', async () => {
  const shop = await startShop();
  const [cert, key] = [join(shop.home, 'cert.pem'), join(shop.home, 'key.pem')];
  const subject = ['-subj', '/CN=jobs.test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'ed25519', '-nodes', '-keyout', key, '-out', cert, ...subject], {
    stdio: 'pipe',
  });
  const { child, done } = shop.start('serve', '--port', '0', '--json', '--tls-cert', cert, '--tls-key', key);
  const { url } = JSON.parse(await new Promise((resolve) => child.stdout.once('data', resolve)));
  const [response] = await once(get(`${url}/v1/jobs`, { ca: readFileSync(cert), agent: false }), 'response');
  expect(await text(response)).toContain('unauthenticated');
  child.kill('SIGTERM');
  expect(await done).toMatchObject({ status: 0 });
});
