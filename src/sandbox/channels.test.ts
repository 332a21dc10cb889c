import { once } from 'node:events';
import { PassThrough, Transform } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setImmediate as tick } from 'node:timers/promises';
import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { Link } from './inside/channels.ts';

function frame(kind, id, payload = Buffer.alloc(0), length = payload.length) {
  const header = Buffer.of(kind, 0, 0, 0, 0, 0, 0, 0, 0);
  header.writeUInt32BE(id, 1);
  header.writeUInt32BE(length, 5);
  return Buffer.concat([header, payload]);
}

/** The host's end, and a way to play the other. */
function host() {
  const pipes = { input: new PassThrough(), output: new PassThrough().resume() };
  const handlers = { message: vi.fn(), channel: vi.fn(), closed: vi.fn() };
  const link = new Link('host', pipes, handlers);
  const send = (...frames) => pipes.input.write(Buffer.concat(frames));
  return { link, ...handlers, feed: (...frames) => tick(send(...frames)) };
}

test('any data comes back whole on its own channel, however the pipe cuts it', async () => {
  const streams = fc.array(fc.tuple(fc.uint8Array({ minLength: 1 }), fc.nat(400_000)), { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(streams, fc.integer({ min: 500, max: 70_000 }), async (shapes, size) => {
    const cutter = () =>
      new Transform({
        transform(chunk, _encoding, done) {
          this.push(chunk.subarray(0, 3));
          for (let at = 3; at < chunk.length; at += size) this.push(chunk.subarray(at, at + size));
          setImmediate(() => done());
        },
      });
    const [down, up] = [cutter(), cutter()];
    const handlers = { message() {}, closed() {}, channel: (_target, channel) => channel.pipe(channel) };
    new Link('inside', { input: down, output: up }, handlers);
    const link = new Link('host', { input: up, output: down }, handlers);
    const sent = shapes.map(([pattern, length]) => Buffer.alloc(length, pattern));
    const echoed = await Promise.all(sent.map((data) => buffer(link.open(80).end(data))));
    return echoed.every((data, index) => data.equals(sent[index]));
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test('no sequence of frames throws, or closes the link twice', async () => {
  const frames = fc.array(fc.tuple(fc.nat(6), fc.nat(4), fc.uint8Array({ maxLength: 5 })));
  const property = fc.asyncProperty(frames, async (parts) => {
    const { link, feed, closed } = host();
    const channel = link.open(80).resume();
    const gone = once(channel, 'close');
    await feed(...parts.map(([kind, id, payload]) => frame(kind, id, Buffer.from(payload))));
    link.close();
    await gone;
    expect(closed).toHaveBeenCalledOnce();
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([
  ['an enormous frame', [frame(2, 1, undefined, 2 ** 31)], 'malformed'],
  ['more data than was asked for', [frame(2, 1, Buffer.alloc(200_000))], 'beyond'],
  ['data after the end', [frame(4, 1), frame(2, 1, Buffer.of(1))], 'beyond'],
  ["one of the host's channel numbers", [frame(1, 3, Buffer.alloc(4))], 'taken'],
])('%s closes the link', async (_name, frames, reason) => {
  const { link, feed, closed } = host();
  link.open(80);
  await feed(...frames);
  expect(closed.mock.calls[0][0].message).toContain(reason);
});

test('channels beyond the limit are turned away', async () => {
  const { feed, channel, closed } = host();
  await feed(...Array.from({ length: 1500 }, (_, index) => frame(1, 2 * index + 2, Buffer.alloc(4))));
  expect(channel).toHaveBeenCalledTimes(1024);
  expect(closed).not.toHaveBeenCalled();
});
