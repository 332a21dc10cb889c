import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createSecureContext } from 'node:tls';
import type { Command } from 'commander';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { listTokens } from '../jobs/store/tokens.ts';
import type { Exposure } from '../server/exposure.ts';
import { DEFAULT_PORT, DEFAULT_RATE, startServer } from '../server/server.ts';
import { type EngineCall, httpUrl, onEngine, wholeNumber } from './engine.ts';
import { keepHeapSmall } from './heap.ts';
import { interruptSignal } from './interrupt.ts';

type Options = Omit<Exposure, 'tls'> & { port: number; rate: number; tlsCert?: string; tlsKey?: string };

async function tlsOf({ tlsCert, tlsKey }: Options): Promise<Exposure['tls']> {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  if (tlsCert === undefined || tlsKey === undefined)
    throw new ClawproofError('usage', '--tls-cert and --tls-key go together');
  try {
    const tls = { cert: await readFile(tlsCert), key: await readFile(tlsKey) };
    createSecureContext(tls);
    return tls;
  } catch (cause) {
    throw new ClawproofError('usage', `cannot use the certificate and its key, in PEM: ${messageOf(cause)}`, { cause });
  }
}

async function serve({ engine, options, show }: EngineCall<Options>): Promise<void> {
  keepHeapSmall();
  const onFault = (error: unknown): void => void process.stderr.write(`${oneLine(messageOf(error), 500)}\n`);
  const signal = interruptSignal();
  await using server = await startServer(engine, { ...options, tls: await tlsOf(options), onFault });
  show({ url: server.url }, `Serving jobs at ${server.url}`);
  const first =
    (await listTokens(engine.store)).length === 0 ? ' Every caller needs a token: `clawproof tokens create`.' : '';
  process.stderr.write(`Jobs run where \`clawproof worker\` does.${first}\n`);
  if (!signal.aborted) await once(signal, 'abort');
}

export function define(command: Command): void {
  onEngine(command, serve)
    .option('--port <n>', 'the port; 0 picks a free one', wholeNumber(0, 65_535), DEFAULT_PORT)
    .option(
      '--host <address>',
      'the address to listen on; any but loopback needs --url, and TLS or a proxy',
      '127.0.0.1',
    )
    .option('--url <url>', 'the https:// address that callers on other machines use', httpUrl)
    .option('--tls-cert <file>', 'the certificate chain, in PEM')
    .option('--tls-key <file>', 'its private key')
    .option('--behind-proxy', 'a proxy of yours ends TLS in front of this server')
    .option('--rate <n>', 'requests a second for each caller', wholeNumber(1, 100_000), DEFAULT_RATE);
}
