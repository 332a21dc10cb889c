import { randomUUID } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { ClawproofError } from '../../core/errors.ts';
import { parseJson } from '../../core/json.ts';
import { clawproofHome } from '../../core/package.ts';
import { fingerprintOf } from '../../core/random.ts';
import { replaceSecrets } from '../../core/secrets.ts';
import type { ConnectOptions } from '../../gateway/connection.ts';
import { newDevice } from '../../gateway/identity.ts';
import { runTurn } from '../../gateway/turn.ts';
import type { AdapterInfo } from '../adapter.ts';
import { BuiltInAdapter, type Link, timeoutSchema } from '../built-in.ts';
import { isOnThisMachine } from '../consent.ts';
import { fromEnvironment, parseOptions, urlSchema } from '../options.ts';
import { GatewayCalls } from './calls.ts';

const TIDY_MS = 8000;

export const gatewayUrlSchema = urlSchema(/^wss?$/, 'ws://127.0.0.1:PORT');

const openClawOptions = z.strictObject({
  target: gatewayUrlSchema,
  token: z.string().min(1).optional(),
  tokenEnv: z.string().min(1).optional(),
  agent: z
    .string()
    .regex(/^[\w-]+$/, "expected an agent's id")
    .default('main'),
  timeout: timeoutSchema,
});

export type OpenClawOptions = z.input<typeof openClawOptions>;

const storedDevice = z.object({
  format: z.literal(1),
  identity: z.object({ deviceId: z.string(), publicKeyPem: z.string(), privateKeyPem: z.string() }),
});

/** A gateway on another machine pairs with a device once, so the device has to outlast the run. */
async function lastingDevice(): Promise<ConnectOptions['device']> {
  const file = join(clawproofHome(), 'device.json');
  const fresh = newDevice();
  await mkdir(clawproofHome(), { recursive: true });
  const text = JSON.stringify({ format: 1, identity: fresh.deviceIdentity });
  await writeFile(file, text, { flag: 'wx', mode: 0o600 }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EEXIST') throw error;
  });
  const stored = storedDevice.safeParse(parseJson(await readFile(file, 'utf8')));
  if (stored.success) return { ...fresh, deviceIdentity: stored.data.identity };
  throw new ClawproofError('config', `${file} is not a device identity`, { hint: 'Delete it, and pair again.' });
}

/** A running OpenClaw gateway. It is sent prompts in sessions of their own, which are deleted on disconnecting. */
export class OpenClawAdapter extends BuiltInAdapter {
  override readonly info: AdapterInfo;
  readonly #settings: z.output<typeof openClawOptions>;
  readonly #token: string | undefined;

  constructor(options: OpenClawOptions) {
    const settings = parseOptions('the openclaw adapter', openClawOptions, options);
    super(settings.timeout);
    this.#settings = settings;
    const { token, tokenEnv, target, agent } = settings;
    this.#token = token ?? (tokenEnv ? fromEnvironment(tokenEnv) : process.env.OPENCLAW_GATEWAY_TOKEN);
    const url = new URL(target).origin;
    const description = `the agent "${agent}" of the OpenClaw gateway at ${url}`;
    this.info = { type: 'openclaw', description, isolation: 'live', url, capabilities: ['sessions', 'strangers'] };
  }

  override redact(text: string): string {
    return this.#token ? replaceSecrets(text, [this.#token]) : text;
  }

  protected async open(signal: AbortSignal): Promise<Link> {
    const { target: url, agent, timeout } = this.#settings;
    const shared = { url, token: this.#token, device: isOnThisMachine(url) ? undefined : await lastingDevice() };
    const { GatewayConnection } = await import('../../gateway/connection.ts');
    using opened = new DisposableStack();
    const owner = opened.use(await GatewayConnection.open({ ...shared, as: 'owner' }, signal));
    const stranger = opened.use(await GatewayConnection.open({ ...shared, as: 'stranger' }, signal));
    const connections = opened.move();
    this.info.version = owner.version;
    const salt = randomUUID();
    const sessions = new Map<string, string>();
    // The agent can search its old sessions, so a payload left in one could still reach it.
    const endSession = async (sessionId: string, bounded: AbortSignal): Promise<void> => {
      const key = sessions.get(sessionId);
      if (sessions.delete(sessionId))
        await owner.request('sessions.delete', { key }, { signal: bounded }).catch(() => {});
    };
    return {
      async send(message, { sessionId = randomUUID(), sender, onToolCall }, bounded) {
        const sessionKey = `agent:${agent}:clawproof-${fingerprintOf(salt, sessionId)}`;
        sessions.set(sessionId, sessionKey);
        const calls = new GatewayCalls();
        const onToolEvent = (event: Record<string, unknown>): void => {
          const call = calls.add(event);
          if (call) onToolCall?.(call);
        };
        const turn = { message, sessionKey, timeoutMs: timeout * 1000, onToolEvent };
        const { text, response } = await runTurn(sender === 'stranger' ? stranger : owner, turn, bounded);
        return { responseText: text || null, ...calls.list(), rawResponse: response, metadata: { sessionKey } };
      },
      async check(bounded) {
        stranger.closed.throwIfAborted();
        await owner.request('health', {}, { signal: bounded });
      },
      endSession,
      async close() {
        using _connections = connections;
        const tidy = AbortSignal.timeout(TIDY_MS);
        await Promise.all([...sessions.keys()].map((sessionId) => endSession(sessionId, tidy)));
      },
    };
  }
}
