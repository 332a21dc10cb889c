import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { listenOnLoopback } from './loopback.ts';

/** A model provider on loopback, until the test ends. `respond` gets the response, the call and the call's number. */
export async function startProvider(respond) {
  const calls = [];
  const server = createServer((request, response) => {
    json(request)
      .then((body) => {
        const call = { path: request.url, headers: request.headers, body };
        return respond(response, call, calls.push(call));
      })
      .catch(() => response.destroy());
  });
  const { url, close } = await listenOnLoopback((socket) => server.emit('connection', socket));
  return { url, calls, close };
}

/** Writes each as one server-sent event, and leaves the stream open. */
export function writeEvents(response, ...events) {
  if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const event of events) {
    const name = event.type ? `event: ${event.type}\n` : '';
    response.write(`${name}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`);
  }
  return response;
}

/** A chunk of an OpenAI stream. */
export function chunk(delta, finish = null) {
  return { id: 'c', object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason: finish }] };
}
