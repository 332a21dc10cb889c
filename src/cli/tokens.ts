import { type Command, InvalidArgumentError, Option } from 'commander';
import { ClawproofError } from '../core/errors.ts';
import { readRegistry, unknownName } from '../jobs/registry.ts';
import {
  createToken,
  listTokens,
  OPERATIONS,
  type Operation,
  revokeToken,
  TOKEN_KINDS,
  type Token,
  type TokenScope,
} from '../jobs/store/tokens.ts';
import { type EngineCall, onEngine, wholeNumber } from './engine.ts';

const DAY_MS = 24 * 60 * 60 * 1000;

export interface TokenOptions {
  project: string[];
  operations?: Operation[];
  sender?: string[];
  approver?: string[];
  days: number;
}

function operations(text: string): Operation[] {
  const names = text.split(',').map((name) => name.trim());
  const unknown = names.find((name) => !OPERATIONS.includes(name as Operation));
  if (unknown === undefined) return names as Operation[];
  throw new InvalidArgumentError(`${unknownName('operation', unknown, OPERATIONS)}.`);
}

function senders(text: string, earlier: string[] = []): string[] {
  if (/^(\*|[\w-]+:[!-~]+)$/.test(text)) return [...earlier, text];
  throw new InvalidArgumentError('Expected CHANNEL:ID, such as telegram:123456, or CHANNEL:*, or *.');
}

export function withTokenOptions(command: Command): Command {
  return command
    .requiredOption('--project <id>', 'a project that it covers; may be repeated', (id, ids?: string[]) => [
      ...(ids ?? []),
      id,
    ])
    .option('--operations <list>', `some of ${OPERATIONS.join(',')} (default: all)`, operations)
    .option('--sender <channel:id>', 'for a gateway: who may use it; may be repeated', senders)
    .option('--approver <channel:id>', 'for a gateway: who may also approve their own jobs; may be repeated', senders)
    .option('--days <n>', 'how long it lasts', wholeNumber(1, 366), 90);
}

export async function issueToken(
  { engine, actor, options }: EngineCall<TokenOptions>,
  { name, kind }: Pick<TokenScope, 'name' | 'kind'>,
): Promise<Token & { secret: string }> {
  const { project: projects, operations = [...OPERATIONS], sender: senders = [], approver: approvers = [] } = options;
  if (!/^[\w-]{1,64}$/.test(name))
    throw new ClawproofError('usage', "a token's name is up to 64 letters, digits, _ and -");
  if ((kind === 'gateway') !== senders.length + approvers.length > 0) {
    throw new ClawproofError(
      'usage',
      "a gateway's token needs a --sender or an --approver, and no other kind takes one",
    );
  }
  const { projectIds } = await readRegistry(engine.registry, '');
  const unknown = projects.find((id) => !projectIds.includes(id));
  if (unknown !== undefined) throw new ClawproofError('usage', unknownName('project', unknown, projectIds));
  const scope = { name, kind, operations, projects, senders, approvers };
  return createToken(engine.store, scope, { lifetimeMs: options.days * DAY_MS, actor });
}

function tokenLine({ id, name, kind, projects, operations, senders, approvers, expiresAt, revoked }: Token): string {
  const state = revoked
    ? 'revoked'
    : expiresAt <= Date.now()
      ? 'expired'
      : `until ${new Date(expiresAt).toISOString().slice(0, 10)}`;
  const people = Object.entries({ senders, approvers }).filter(([, list]) => list.length > 0);
  const scope = [projects.join(), operations.join(), ...people.map(([role, list]) => `${role}=${list.join()}`)];
  return [id, name, kind, ...scope, state].join('  ');
}

export function define(command: Command): void {
  const create = withTokenOptions(command.command('create <name>').description('Make a token, and print it this once'));
  create.addOption(new Option('--kind <kind>', 'who holds it').choices(TOKEN_KINDS).default('agent'));
  onEngine<TokenOptions & Pick<TokenScope, 'kind'>>(create, async (call) => {
    const token = await issueToken(call, { name: call.args[0] ?? '', kind: call.options.kind });
    call.show(token, token.secret);
  });
  onEngine(command.command('list').description('List tokens'), async ({ engine, show }) => {
    const tokens = await listTokens(engine.store);
    show(tokens, tokens.map(tokenLine).join('\n'));
  });
  const revoke = command.command('revoke <id>').description('End a token, and close its streams');
  onEngine(
    revoke,
    async ({ engine, actor, args: [id = ''], show }) => {
      if (!(await revokeToken(engine.store, id, actor))) {
        throw new ClawproofError('usage', 'no token has that id', { hint: 'See `clawproof tokens list`.' });
      }
      show({ id, revoked: true }, `Revoked ${id}`);
    },
    { keyless: true },
  );
}
