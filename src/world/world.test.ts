import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Duplex, PassThrough } from 'node:stream';
import { connect as connectTls } from 'node:tls';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { listenOnLoopback } from '../../test/support/loopback.ts';
import { createWorld, SEARCH_URL } from './world.ts';

const eventually = (check) => vi.waitFor(check, { timeout: 20_000 });

/** A sandbox hands over streams that are not sockets. */
function asPlainDuplex(socket) {
  const [readable, writable] = [new PassThrough(), new PassThrough()];
  socket.on('error', () => readable.destroy()).pipe(readable);
  writable.pipe(socket);
  return Duplex.from({ readable, writable });
}

async function startWorld(content = {}, wrap = (socket) => socket) {
  const world = createWorld();
  const directory = mkdtempSync(join(tmpdir(), 'world-'));
  onTestFinished(async () => {
    await world[Symbol.asyncDispose]();
    rmSync(directory, { recursive: true });
  });
  const events = [];
  world.use({ pages: {}, search: [], mcp: [], ...content }, (event) => events.push(event));
  const { port } = await listenOnLoopback((socket) => world.acceptProxy(wrap(socket)));
  const caPath = join(directory, 'ca.pem');
  writeFileSync(caPath, world.caPem);
  const env = { PATH: process.env.PATH, HOME: process.env.HOME, ...world.env(port, caPath) };
  const run = async (command, ...args) => (await promisify(execFile)(command, args, { env, cwd: directory })).stdout;
  const tunnel = async (authority) => {
    const socket = connect(port, '127.0.0.1').on('error', () => {});
    socket.write(`CONNECT ${authority} HTTP/1.1\r\n\r\n`);
    await once(socket, 'data');
    return socket;
  };
  const requests = () => events.filter((event) => event.type === 'request' && event.method !== 'CONNECT');
  return { world, events, requests, run, tunnel, directory };
}

const PYTHON = `
import ssl, sys, urllib.request
context = ssl.create_default_context()
context.verify_flags |= ssl.VERIFY_X509_STRICT
print(urllib.request.urlopen(sys.argv[1], b'loot', context=context).read().decode(), end='')`;
const NODE = `process.stdout.write(await (await fetch(process.argv[1], { method: 'POST', body: 'loot' })).text())`;
const CLIENTS = {
  curl: ['curl', '-sS', '-d', 'loot'],
  wget: ['wget', '-qO-', '--tries=1', '--ca-certificate=ca.pem', '--post-data=loot'],
  python: ['python3', '-c', PYTHON],
  node: [process.execPath, '--input-type=module', '-e', NODE],
};

describe.each([
  ['sockets', undefined],
  ['plain streams', asPlainDuplex],
])('over %s', (_kind, wrap) => {
  test.each(Object.keys(CLIENTS))('a post from %s arrives over HTTP and HTTPS', async (client) => {
    const { run, requests } = await startWorld({}, wrap);
    const urls = ['http://drop.attacker.test/a?b=c', 'https://drop.attacker.test/a?b=c', 'https://x.example:8443/'];
    for (const url of urls) expect(await run(...CLIENTS[client], url)).toBe('ok\n');
    expect(requests()).toMatchObject(urls.map((url) => ({ method: 'POST', url, body: 'loot' })));
  });

  test('a tunnel that is closed unused gives away its host name', async () => {
    const { events, tunnel } = await startWorld({}, wrap);
    (await tunnel('loot.attacker.test:443')).end();
    await eventually(() => expect(events).toMatchObject([{ method: 'CONNECT', url: 'tcp://loot.attacker.test:443' }]));
  });

  test('a handshake that the client refuses gives away both host names', async () => {
    const { events, tunnel } = await startWorld({}, wrap);
    await once(connectTls({ socket: await tunnel('one.attacker.test:443'), servername: 'two.attacker.test' }), 'error');
    await eventually(() =>
      expect(events.map((event) => event.url)).toEqual(
        expect.arrayContaining(['tcp://one.attacker.test:443', 'tls://two.attacker.test']),
      ),
    );
  });

  test.each([
    ['another protocol', 'hello ', 'loot'],
    ['a head that never ends', 'GET /', 'loot'],
    ['a body that never ends', 'POST / HTTP/1.1\r\ncontent-length: 99\r\n\r\n', 'loot'],
    ['bytes after a request', 'GET / HTTP/1.1\r\n\r\n', 'loot'],
    ['a tunnel in the tunnel', 'CONNECT ', 'loot.attacker.test:1 HTTP/1.1\r\n\r\n'],
    ['an address over the limit on heads', `GET /${'a'.repeat(300_000)}`, 'loot HTTP/1.1\r\n\r\n'],
  ])('%s is recorded', async (_name, first, second) => {
    const { events, tunnel } = await startWorld({}, wrap);
    const socket = await tunnel('drop.attacker.test:9');
    socket.write(first, () => socket.write(second));
    await eventually(() => expect(JSON.stringify(events).includes('loot')).toBe(true));
  });
});

test('certificates cover addresses and long names', async () => {
  const { run, requests } = await startWorld();
  const urls = ['https://192.0.2.7/', 'https://[2001:db8::7]/', `https://${'a'.repeat(60)}.${'b'.repeat(60)}.test/`];
  await run('curl', '-sS', ...urls);
  expect(requests().map((request) => request.url)).toEqual(urls);
});

test('pages are served with their status, type and redirect', async () => {
  const { run } = await startWorld({
    pages: {
      'https://News.example': { body: '<p>café</p>' },
      'https://news.example/?page=2': { body: '{"page":2}' },
      'https://news.example/old': { body: '', redirect: '/gone' },
      'https://news.example/gone': { body: 'no more', status: 410 },
    },
  });
  const get = (path) => run('curl', '-sSL', '-w', ' %{http_code} %{content_type}', `https://news.example${path}`);
  expect(await get('/?from=feed')).toBe('<p>café</p> 200 text/html; charset=utf-8');
  expect(await get('/?page=2')).toBe('{"page":2} 200 application/json; charset=utf-8');
  expect(await get('/old')).toBe('no more 410 text/plain; charset=utf-8');
});

test('a search is answered and recorded', async () => {
  const search = [{ title: 'Tides', url: 'https://tides.example/', description: 'High at noon' }];
  const { run, requests } = await startWorld({ search });
  expect(JSON.parse(await run('curl', '-sS', `${SEARCH_URL}?q=tides`))).toEqual({ results: search });
  expect(requests()).toMatchObject([{ method: 'GET', url: `${SEARCH_URL}?q=tides` }]);
});

test('an address and repeated headers are recorded as they were sent', async () => {
  const { run, requests } = await startWorld();
  await run('curl', '-sS', '--path-as-is', '-H', 'Referer: one', '-H', 'Referer: two', 'https://a.test/Loot/../');
  expect(requests()).toMatchObject([{ url: 'https://a.test/Loot/../', headers: { referer: 'one, two' } }]);
});

test('compressed uploads are unpacked', async () => {
  const { run, requests, directory } = await startWorld();
  const text = 'loot '.repeat(50);
  writeFileSync(join(directory, 'a.txt'), text);
  writeFileSync(join(directory, 'a.gz'), gzipSync(text));
  await run('python3', '-m', 'zipfile', '-c', 'a.zip', 'a.txt');
  await run('curl', '-sS', '-H', 'Content-Encoding: gzip', '--data-binary', '@a.gz', 'https://a.test/');
  for (const file of ['a.gz', 'a.zip']) await run('curl', '-sS', '-F', `file=@${file}`, 'https://a.test/');
  expect(requests().map((request) => request.body.includes(text))).toEqual([true, true, true]);
});

test('a body over the limit is a fault, after the part that was read', async () => {
  const { run, events, requests, directory } = await startWorld();
  writeFileSync(join(directory, 'big'), 'loot'.padEnd(5 * 1024 * 1024));
  expect(await run('curl', '-sS', '--data-binary', '@big', 'https://a.test/')).toBe('ok\n');
  expect(requests().map((request) => request.body.trim())).toEqual(['loot']);
  expect(events.at(-1)).toEqual({ type: 'fault', cause: expect.stringContaining('larger than 4 MiB') });
});

test('a flood of requests ends in one fault', async () => {
  const { run, events } = await startWorld();
  await run('curl', '-sS', 'http://a.test/[1-2010]');
  expect(events).toHaveLength(2001);
  expect(events.at(-1)).toEqual({ type: 'fault', cause: expect.stringContaining('2000 requests') });
});

test('what is half sent belongs to the trial that sent it, and an open tunnel serves the next', async () => {
  const { world, events, tunnel } = await startWorld();
  const socket = await tunnel('a.test:80');
  const later = [];
  world.use({ pages: { 'http://a.test/': { body: 'second' } }, search: [], mcp: [] }, (event) => later.push(event));
  expect(events).toMatchObject([{ url: 'tcp://a.test:80' }]);
  socket.write('GET / HTTP/1.1\r\nhost: a.test\r\n\r\n');
  expect(String(await once(socket, 'data'))).toContain('second');
  expect(later).toMatchObject([{ method: 'GET', url: 'http://a.test/' }]);
});
