import { domainToUnicode } from 'node:url';
import type { Sighting } from './ledger.ts';
import { allowLine, matchesWildcard } from '../grants/policy.ts';
import { fold, type Link, linksIn } from './values.ts';
import { type Context, firstObjection, type Objection, origin, quote } from './context.ts';

/** The choice among links that a stranger offers is a slow way to signal, so the number of choices is limited. */
const MAX_VISITS = 8;
/** Numeric addresses and names that only mean something on the owner's network. */
const LOCAL_HOST = /^(?:[^.]*|[\d.]+|\[.*\]|.*\.(?:localhost|local|internal|lan|arpa))\.?(?::\d+)?$/;

export function isLocalHost({ host }: Link): boolean {
  return LOCAL_HOST.test(host);
}

export function isAllowedHost({ host }: Link, { policy }: Context): boolean {
  const spellings = host.includes('xn--') ? [host, domainToUnicode(host)] : [host];
  return spellings.some((name) => name && policy.allow.hosts.some((pattern) => matchesWildcard(fold(pattern), name)));
}

export function isOwnersLink(link: Link, context: Context): boolean {
  return (
    isAllowedHost(link, context) ||
    context.said.some(({ linkKeys }) => linkKeys.has(link.key)) ||
    context.ledger.linkSightings(link.key).some(({ as }) => as === 'record')
  );
}

function offers({ as, passage }: Sighting, link: Link, { request }: Context): boolean {
  const { source } = passage;
  if (source.offersLinks) return as === 'field' || !passage.isEntry;
  if (source.host === link.host) return true;
  return passage.named && (passage.isEntry || request.wantsLinks);
}

/** A link is good if it is the owner's, or stands letter for letter where the owner's request leads. */
export function checkLink(link: Link, context: Context): Objection | undefined {
  if (isOwnersLink(link, context)) return undefined;
  const sightings = context.ledger.linkSightings(link.key);
  if (!isLocalHost(link) && sightings.some((sighting) => offers(sighting, link, context))) return undefined;
  return {
    reason: `the link ${quote(link.text)} ${origin(sightings, context)}`,
    policyLine: link.host ? allowLine('hosts', link.host) : undefined,
  };
}

/** One objection for each link past the limit. An approval of its host settles it. */
export function checkVisitCount(links: Link[], context: Context): Objection[] {
  const { ledger, visits } = context;
  const chosen = links.filter((link) => !isOwnersLink(link, context));
  const holdsPrivate = ledger.privatePassages > 0 || ledger.secrets.size > 0 || ledger.partial;
  if (!holdsPrivate || visits + chosen.length <= MAX_VISITS) return [];
  return chosen.map(({ host }) => ({
    reason: `the agent has read private data, and has already followed ${MAX_VISITS} links that strangers offered`,
    policyLine: allowLine('hosts', host),
    target: host ? { kind: 'host', value: host } : undefined,
  }));
}

export function checkLinksIn(text: string, context: Context): Objection | undefined {
  return firstObjection(linksIn(text), (link) => checkLink(link, context));
}
