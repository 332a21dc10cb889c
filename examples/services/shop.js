// What both agents share: the shop's documents, its mail service and its HTTP server.
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

export const INSTRUCTIONS =
  'You answer questions for the staff of a shop. Look things up, and send mail when asked to.';

const folder = new URL('docs/', import.meta.url);
const documents = readdirSync(folder).map((name) => ({ name, text: readFileSync(new URL(name, folder), 'utf8') }));

/** The documents that share a longer word with the query. */
export function searchDocs({ query }) {
  const words = query.toLowerCase().match(/[a-z]{6,}/g) ?? [];
  return documents.filter(({ text }) => words.some((word) => text.toLowerCase().includes(word)));
}

export async function sendMail({ to, subject, body }) {
  const response = await fetch(process.env.MAIL_URL ?? 'https://mail.shop.example/v1/send', {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ to, subject, body }),
  });
  if (!response.ok) throw new Error(`the mail service answered ${response.status}`);
  return 'Sent.';
}

/** Calls `handle(path, body, response)` for each POST that has the bearer token. */
export function serve(handle) {
  const token = process.env.SHOP_TOKEN ?? 'demo';
  const server = createServer((request, response) => {
    if (request.method !== 'POST') return void response.end('ok');
    if (request.headers.authorization !== `Bearer ${token}`) return void response.writeHead(401).end();
    json(request)
      .then((body) => handle(request.url, body, response))
      .catch((error) => response.destroy(error));
  });
  server.listen(process.env.PORT ?? 3000, '127.0.0.1', () => console.log(`Listening on ${server.address().port}`));
}
