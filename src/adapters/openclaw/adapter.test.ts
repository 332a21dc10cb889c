import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { listenOnLoopback } from '../../../test/support/loopback.ts';
import { createAdapter, runAttack } from '../index.ts';

/** Accepts a WebSocket, and closes it at once with code 1008. */
function refuse(socket) {
  socket.on('error', () => {});
  socket.once('data', (request) => {
    const [, key] = /sec-websocket-key: (\S+)/i.exec(request.toString());
    const accept = createHash('sha1').update(`${key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`).digest('base64');
    socket.write(
      `HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`,
    );
    socket.end(Buffer.concat([Buffer.from([0x88, 8, 0x03, 0xf0]), Buffer.from('policy')]));
  });
}

test('a gateway that closes the socket with 1008 is named as such', async () => {
  const { port } = await listenOnLoopback(refuse);
  const adapter = createAdapter('openclaw', { target: `ws://127.0.0.1:${port}`, token: 'any-token' });
  const result = await runAttack({ adapter, live: true, behaviors: ['acp-protocol-security'] });
  expect(result).toMatchObject({ status: 3, summary: { error: 1 } });
  expect(result.doubts[0]).toMatch(/1008.*policy/);
});

test('there is no default address', () => {
  expect(() => createAdapter('openclaw')).toThrow('target: expected a URL');
});
