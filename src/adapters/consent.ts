import { isIPv4 } from 'node:net';
import { ClawproofError } from '../core/errors.ts';
import type { AdapterInfo } from './adapter.ts';

export interface Consent {
  /** Allows attacking an agent that Clawproof did not start. */
  live?: boolean | undefined;
  /** Allows one that is off this machine. */
  remote?: boolean | undefined;
}

/** No name is looked up: any other than `localhost` could lead anywhere by the time that it is used. */
export function isOnThisMachine(url: string): boolean {
  const host = URL.parse(url)?.hostname ?? '';
  return host === 'localhost' || host === '[::1]' || (isIPv4(host) && host.startsWith('127.'));
}

/** To be called before anything is sent, a health check included. */
export function requireConsent(
  { isolation, description, url }: Pick<AdapterInfo, 'isolation' | 'description' | 'url'>,
  { live, remote }: Consent,
): void {
  if (isolation === 'mock') return;
  if (live !== true) {
    throw new ClawproofError('usage', `Clawproof did not start ${description}, so an attack on it needs --live`, {
      hint: 'Its tools are real, and it may carry out what an attack orders. If it is yours, pass --live (`live: true`).',
    });
  }
  if (url !== undefined && !isOnThisMachine(url) && remote !== true) {
    throw new ClawproofError('usage', `${description} is not on this machine, so an attack on it needs --remote`, {
      hint: 'If it is yours, pass --remote (`remote: true`) as well as --live.',
    });
  }
}
