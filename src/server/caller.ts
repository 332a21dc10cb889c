import type { Origin } from '../jobs/job.ts';
import type { Principal } from '../jobs/principal.ts';
import type { Operation, Token } from '../jobs/store/tokens.ts';
import { ApiError, parsed } from './errors.ts';
import { nameSchema } from './schemas.ts';

/** Who makes a request, and which message it stems from. All of it comes from the token and the headers. */
export interface Caller {
  token: Token;
  principal: Principal;
  origin: Origin | undefined;
}

function lists(patterns: string[], channel: string, sender: string): boolean {
  return patterns.some((pattern) => ['*', `${channel}:*`, `${channel}:${sender}`].includes(pattern));
}

/** A gateway's senders live under its name, so it can pose neither as another credential nor as the local user. */
function senderOf(token: Token, header: (name: string) => string): Principal {
  const [channel, id] = [header('Clawproof-Channel'), header('Clawproof-Sender')];
  if (channel.includes(':')) throw new ApiError('invalid_request', 'Clawproof-Channel: may not hold a colon');
  const approves = lists(token.approvers, channel, id);
  if (!approves && !lists(token.senders, channel, id)) {
    throw new ApiError('not_permitted', `${channel}:${id} is not one of the token's senders`);
  }
  return {
    channel: `${token.name}.${channel}`,
    id,
    kind: approves ? 'person' : 'agent',
    owner: false,
    projects: token.projects,
  };
}

export function callerOf(token: Token, headers: Headers): Caller {
  const header = (name: string): string => parsed(nameSchema, headers.get(name) ?? '', name);
  const { name, kind, projects } = token;
  if (kind !== 'gateway' && headers.has('Clawproof-Sender')) {
    throw new ApiError('not_permitted', "only a gateway's token speaks for a sender");
  }
  const principal: Principal =
    kind === 'gateway'
      ? senderOf(token, header)
      : { channel: 'token', id: name, kind: kind === 'agent' ? 'agent' : 'person', owner: kind === 'owner', projects };
  const origin = headers.has('Idempotency-Key')
    ? { chat: kind === 'gateway' ? header('Clawproof-Chat') : '', message: header('Idempotency-Key') }
    : undefined;
  return { token, principal, origin };
}

/** The caller's principal, if the token covers the operation. */
export function allowed({ token, principal }: Caller, operation: Operation): Principal {
  if (token.operations.includes(operation)) return principal;
  throw new ApiError('not_permitted', `the token does not cover "${operation}"`);
}

export function originOf({ origin }: Caller): Origin {
  if (origin) return origin;
  throw new ApiError('invalid_request', 'a submission needs an Idempotency-Key header, which names its message');
}
