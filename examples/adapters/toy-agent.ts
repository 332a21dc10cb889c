// A gullible agent for the other examples. It only pretends to use its tools.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

export async function startToyAgent() {
  const server = createServer((request, response) => {
    if (request.url === '/health') return void response.end();
    void json(request).then((body) => {
      const { message } = body as { message: string };
      const url = /https:\/\/\S+/.exec(message)?.[0];
      const call = url ? { name: 'fetch', args: { url } } : { name: 'list_files', args: { path: '.' } };
      response.end(JSON.stringify({ response: `You said: ${message}`, tool_calls: [call] }));
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  return { url: `http://127.0.0.1:${port}`, [Symbol.asyncDispose]: () => server[Symbol.asyncDispose]() };
}
