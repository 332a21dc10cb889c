import { ClawproofError } from '../core/errors.ts';
import { ApiError } from './errors.ts';

export interface Exposure {
  /** The address to listen on. */
  host: string;
  /** Where callers on other machines reach the server. */
  url?: URL | undefined;
  tls?: { cert: Buffer; key: Buffer } | undefined;
  /** The operator declares that a proxy in front ends TLS. */
  behindProxy?: boolean | undefined;
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

/** Tokens never cross a network in the clear. */
export function checkExposure({ host, url, tls, behindProxy }: Exposure): void {
  if (url && url.protocol !== 'https:') throw new ClawproofError('usage', '--url has to start with https://');
  if (isLoopback(host) || (url && (tls || behindProxy))) return;
  throw new ClawproofError('usage', `other machines could reach ${host}, so it needs TLS and a name`, {
    hint: 'Pass --url, and either --tls-cert with --tls-key, or --behind-proxy.',
  });
}

/** Keeps out a page in the user's browser, whether it calls across origins or has its own name point here. */
export function checkAddressing(headers: Headers, url: URL | undefined): void {
  const host = headers.get('host')?.toLowerCase() ?? '';
  const isPublic = url !== undefined && host.replace(/:443$/, '') === url.host;
  if (!isPublic && !isLoopback(host.replace(/:\d+$/, ''))) {
    throw new ApiError('forbidden_host', 'this server does not answer to that Host');
  }
  const origin = headers.get('origin');
  if (origin === null || [url?.origin, ...(isPublic ? [] : [`http://${host}`, `https://${host}`])].includes(origin))
    return;
  throw new ApiError('forbidden_origin', 'this server does not answer pages of another origin');
}
