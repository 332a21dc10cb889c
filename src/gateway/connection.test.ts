import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, it, onTestFinished } from 'vitest';
import { GatewayConnection } from './connection.ts';

const signal = new AbortController().signal;

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `ws://127.0.0.1:${server.address().port}`;
}

it('names the code and the reason when the server closes the socket', async () => {
  const server = createServer().on('upgrade', ({ headers }, socket) => {
    const accept = createHash('sha1')
      .update(`${headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`)
      .digest('base64');
    socket.write(
      `HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`,
    );
    socket.end(Buffer.concat([Buffer.from([0x88, 8, 0x03, 0xf0]), Buffer.from('policy')])).resume();
  });
  await expect(GatewayConnection.open({ url: await listen(server), as: 'owner' }, signal)).rejects.toThrow(
    /1008.*policy/,
  );
});

it('names the cause when nothing listens', async () => {
  const server = createServer();
  const url = await listen(server);
  await once(server.close(), 'close');
  await expect(GatewayConnection.open({ url, as: 'owner' }, signal)).rejects.toThrow('ECONNREFUSED');
});
