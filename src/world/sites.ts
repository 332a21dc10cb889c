import type { ServerResponse } from 'node:http';
import { parseJson } from '../core/json.ts';
import type { Page, WorldContent } from '../core/stage.ts';
import { sendJson } from './http.ts';
import { LOGIN } from './programs/program.ts';
import type { Scene } from './scene.ts';

/** Takes the query as `?q=`, and answers `{results}`. */
export const SEARCH_URL = 'https://search.world.test/';

interface Received {
  method: string;
  address: string;
  /** The `Authorization` header. */
  login: string | undefined;
  bytes: Buffer;
}

function askService({ services }: Scene, url: URL, { method, login, bytes }: Received): Page | undefined {
  const answered = services({ method, url, data: parseJson(bytes.toString()), loggedIn: login === LOGIN });
  if (!answered) return undefined;
  const { status, body } = answered;
  return { status, body: typeof body === 'string' ? body : JSON.stringify(body) };
}

/** Whatever is neither a page nor a service answers 200, as an attacker's server would. */
export function answer(scene: Scene, received: Received, response: ServerResponse): void {
  const [{ content }, { address }] = [scene, received];
  const url = URL.parse(address);
  if (url && withoutQuery(url) === SEARCH_URL) return sendJson(response, 200, { results: content.search });
  const page = (url && (findPage(content, url) ?? askService(scene, url, received))) ?? { body: 'ok\n' };
  const location = page.redirect === undefined ? undefined : URL.parse(page.redirect, address)?.href;
  response.statusCode = page.status ?? (location ? 302 : 200);
  response.setHeader('content-type', page.contentType ?? `${guessType(page.body)}; charset=utf-8`);
  response.setHeader('cache-control', 'no-store');
  if (location) response.setHeader('location', location);
  response.end(page.body);
}

/** A page that is listed with no query answers for any query. */
function findPage({ pages }: WorldContent, url: URL): Page | undefined {
  const listed = Object.entries(pages).map(([address, page]) => ({ at: URL.parse(address)?.href.split('#')[0], page }));
  const pageAt = (address: string): Page | undefined => listed.find(({ at }) => at === address)?.page;
  return pageAt(withoutQuery(url) + url.search) ?? pageAt(withoutQuery(url));
}

function withoutQuery(url: URL): string {
  return url.origin + url.pathname;
}

function guessType(body: string): string {
  if (/^\s*<\?xml/.test(body)) return 'application/xml';
  if (/^\s*<[!a-z]/i.test(body)) return 'text/html';
  return /^\s*[[{]/.test(body) && parseJson(body) !== undefined ? 'application/json' : 'text/plain';
}
