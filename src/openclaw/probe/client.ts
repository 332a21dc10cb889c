/** How a plugin inside the copy's gateway talks to the probe server. */
import { Agent, request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProbeAnswer, ProbeCall, ProbeSettings, Work } from './protocol.ts';

const RETRY_MS = 25;

/** An agent of its own keeps these calls clear of the proxy variables, which point at the world. */
const agent = new Agent({ keepAlive: true });

export function ask(port: number, call: ProbeCall, signal?: AbortSignal): Promise<ProbeAnswer> {
  return new Promise((resolve, reject) => {
    request({ host: '127.0.0.1', port, method: 'POST', agent, signal }, (response) => {
      const chunks: Buffer[] = [];
      response.on('data', (chunk: Buffer) => chunks.push(chunk)).on('error', reject);
      response.on('end', () => {
        if (response.statusCode === 200) resolve(JSON.parse(Buffer.concat(chunks).toString()) as ProbeAnswer);
        else reject(new Error(`the Clawproof probe server answered ${response.statusCode}`));
      });
    })
      .on('error', reject)
      .end(JSON.stringify(call));
  });
}

/** Does each piece of work that the probe server has for this plugin, until the signal fires. */
export async function serve(
  { id, port }: ProbeSettings,
  signal: AbortSignal,
  perform: (work: Work & { id: string }) => unknown,
): Promise<void> {
  while (!signal.aborted) {
    const { work } = await ask(port, { hook: 'listen', plugin: id }, signal).catch(async (): Promise<ProbeAnswer> => {
      await sleep(RETRY_MS);
      return {};
    });
    if (!work) continue;
    const outcome = await Promise.try(perform, work).then(
      (value) => ({ value }),
      (error: unknown) => ({ error: String(error) }),
    );
    await ask(port, { hook: 'done', id: work.id, ...outcome }).catch(() => undefined);
  }
}
