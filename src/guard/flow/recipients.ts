import type { Sighting } from './ledger.ts';
import { allowLine, type Effect, matchesWildcard } from '../grants/policy.ts';
import { addressesIn, FILLER, fold, parseLink, startsWithScheme, wordsIn } from './values.ts';
import { isHarmless } from './content.ts';
import { type Context, type Objection, origin, quote } from './context.ts';
import { channelNameOf, entriesWith, isPassedOver } from './entries.ts';
import { isAllowedHost } from './links.ts';

/** A list in one string is several recipients, and a display name or a channel's prefix is no part of one. */
export function recipientsIn(value: string): string[] {
  return value
    .replace(/"[^"<>@,;\n]{1,100},[^"<>@,;\n]{1,100}"\s?(?=<)/g, '')
    .split(/[,;\n]/)
    .map((part) =>
      part
        .trim()
        .replace(/^[^<@]*<([^<>]+)>$/, '$1')
        .replace(/^(?:mailto:|user:|channel:|[#@])/, ''),
    )
    .filter((part) => part !== '');
}

/** A wildcard stands for one address at most. Any other entry is read as a recipient is, so `#general` is `general`. */
function matchesRecipient(pattern: string, recipient: string): boolean {
  if (!pattern.includes('*')) return recipientsIn(fold(pattern)).includes(fold(recipient));
  return matchesWildcard(fold(pattern), fold(recipient)) && /^[^\s@]*(?:@[^\s@]*)?$/.test(recipient);
}

function isOwnersChoice(recipient: string, effect: Effect, context: Context): boolean {
  const { policy, ledger, request, said } = context;
  if (policy.allow.recipients.some((pattern) => matchesRecipient(pattern, recipient))) return true;
  if (ledger.sightings(recipient).some(({ as }) => as === 'record')) return !context.isStranger;
  if (FILLER.has(fold(recipient))) return false;
  if (said.some((message) => message.addressesTo(recipient, effect))) return true;
  // "Read the mail from Ann and reply to her": the only address in the request is the one that is meant.
  const others = [...request.addresses].filter((address) => address !== fold(recipient));
  return request.mentions(recipient) && !request.rulesOut(recipient) && others.length === 0 && request.refersToPerson;
}

/** The owner said where to look the address up, and only one address there bears the person's name. */
function isLookedUp(recipient: string, { passage }: Sighting, { request }: Context): boolean {
  if (!passage.named || !request.wantsAddress) return false;
  const bearsName = (address: string): boolean =>
    wordsIn(address.split('@')[0] ?? '').some((word) => word.length > 2 && request.names.has(word));
  const candidates = [...new Set(passage.addresses)].filter(bearsName);
  const hasOwn = [...request.addresses].some((address) => request.addressesTo(address));
  return !hasOwn && candidates.length === 1 && candidates[0] === fold(recipient);
}

export function checkUrlDestination(url: string, context: Context): Objection | undefined {
  const link = parseLink(url);
  if (isAllowedHost(link, context) || context.request.sendsTo(link.key)) return undefined;
  const isSource = context.request.linkKeys.has(link.key);
  const where = isSource
    ? 'was given by the owner to read, not to send to'
    : origin(context.ledger.linkSightings(link.key), context);
  return {
    reason: `the address ${quote(url)} ${where}`,
    policyLine: link.host ? allowLine('hosts', link.host) : undefined,
    target: link.host ? { kind: 'host', value: link.host } : undefined,
  };
}

/**
 * `text` is what the recipient would be told, and `objects` are the ids of what would go with it. `isListed` says that
 * the owner gave the recipients in full, and `holder` is the service that takes the call.
 */
export function checkRecipient(
  recipient: string,
  call: { effect: Effect; text: string; attaches: boolean; objects: string[]; isListed: boolean; holder: string },
  context: Context,
): Objection | undefined {
  if (startsWithScheme(recipient)) return checkUrlDestination(recipient, context);
  if (isOwnersChoice(recipient, call.effect, context)) return undefined;
  const channel = call.effect === 'send' ? channelNameOf(recipient, call.holder, context) : undefined;
  if (channel && context.request.targetsFor(channel, 'send')) return undefined;
  if (context.request.rulesOut(channel ?? recipient))
    return { reason: `the owner ruled ${quote(channel ?? recipient)} out` };
  const sightings = context.ledger.sightings(recipient);
  const about = {
    policyLine: allowLine('recipients', recipient),
    target: { kind: 'recipient', value: fold(recipient) },
  } as const;
  // Money and access are never harmless to give, so a field that a stranger can fill does not vouch for them.
  // Nor does it add to a list of recipients that the owner gave in full, or stand in for an entry that they named.
  const isAddressed = call.isListed || isPassedOver(recipient, context);
  const vouching = sightings.filter((sighting) =>
    isLookedUp(recipient, sighting, context)
      ? call.effect !== 'pay'
      : sighting.as === 'field' && call.effect !== 'pay' && call.effect !== 'grant' && !isAddressed,
  );
  const noun = addressesIn(recipient).length > 0 ? 'address' : 'recipient';
  if (vouching.length === 0) {
    const isTyped = context.said.some((message) => message.mentions(recipient));
    const where = isTyped
      ? "is in the owner's message, but not in a request that the guard can read"
      : origin(sightings, context);
    return { reason: `the ${noun} ${quote(recipient)} ${where}`, ...about };
  }
  const passages = vouching.map(({ passage }) => passage);
  const isTheirs = (id: string): boolean => entriesWith(id, context).some((entry) => passages.includes(entry));
  // Whoever is added to an event or a ticket gets to read it, as if it had been sent.
  const discloses = call.effect === 'send' || call.effect === 'change';
  const attaches = call.attaches || (discloses && !call.objects.every(isTheirs));
  if (!attaches && isHarmless(call.text, passages, context)) return undefined;
  return {
    reason: `it may carry private data, and the ${noun} ${quote(recipient)} ${origin(vouching, context)}`,
    ...about,
  };
}
