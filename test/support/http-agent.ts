import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** An agent on a free loopback port. `answer` returns the JSON reply, or nothing if it deals with `response` itself. */
export async function startHttpAgent(answer) {
  const requests = [];
  const respond = async (request, response) => {
    const body = await text(request);
    const seen = { method: request.method, url: request.url, headers: request.headers, body: body && JSON.parse(body) };
    requests.push(seen);
    const reply = request.method === 'GET' ? {} : await answer(seen.body, response);
    if (reply !== undefined) response.setHeader('content-type', 'application/json').end(JSON.stringify(reply));
  };
  const server = createServer((request, response) => void respond(request, response)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    [Symbol.dispose]() {
      server.close().closeAllConnections();
    },
  };
}
