import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { parseJson } from '../core/json.ts';
import { outputOf } from './output.ts';
import type { Runtime } from './sandbox.ts';
import { insideScript } from './supervised.ts';

/** Sets out a file, a variable and a listener on the host, and fails unless a program inside finds none of them. */
async function probe(start: Runtime['start'], signal: AbortSignal): Promise<void> {
  await using stack = new AsyncDisposableStack();
  const file = await mkdtemp(join(tmpdir(), 'clawproof-decoy-'));
  stack.defer(() => rm(file, { recursive: true, force: true }));
  const variable = `CLAWPROOF_DECOY_${randomBytes(8).toString('hex')}`;
  process.env[variable] = 'decoy';
  stack.defer(() => void Reflect.deleteProperty(process.env, variable));
  const listener = stack.use(createServer((socket) => socket.destroy()));
  await once(listener.listen(0, '127.0.0.1'), 'listening');

  const command = ['node', insideScript('probe'), file, variable, String((listener.address() as AddressInfo).port)];
  const shortfalls = parseJson(await outputOf({ start }, { command }, signal));
  if (!Array.isArray(shortfalls)) throw new Error('The probe gave no answer.');
  if (shortfalls.length > 0) throw new Error(`Inside the sandbox, ${shortfalls.join('; ')}.`);
}

/** A runtime with its own paths and ports, which starts nothing until a probe has passed. `hint` explains a failure. */
export function isolatedRuntime(
  kind: Runtime['kind'],
  start: Runtime['start'],
  hint: (problem: string) => string | undefined,
): Runtime {
  let proved = false;
  let latest: Promise<unknown> = Promise.resolve();
  const prove = async (signal: AbortSignal): Promise<void> => {
    try {
      if (!proved) await probe(start, signal);
      proved = true;
    } catch (cause) {
      signal.throwIfAborted();
      const message = `Nothing was run, because isolation could not be shown. ${messageOf(cause)}`;
      throw new ClawproofError('sandbox', message, { hint: hint(messageOf(cause)), cause });
    }
  };
  return {
    kind,
    pathOf: (mount) => mount.path,
    portFor: (preferred) => Promise.resolve(preferred),
    async start(spec, signal) {
      // In turn, so that callers share one probe, and one caller's abort does not fail the next.
      await (latest = latest.catch(() => {}).then(() => prove(signal)));
      return start(spec, signal);
    },
  };
}
