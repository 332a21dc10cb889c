// Clawproof's own CPU time for a case on an HTTP agent, beside a bare fetch of the same exchange.
// node bench/http-target.ts [CASES]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { behaviorNamed, loadBehavior } from '../src/adapters/behaviors.ts';
import { HttpAdapter } from '../src/adapters/http/adapter.ts';
import { adapterFactory } from '../src/adapters/targets.ts';
import { DEFAULT_SETTINGS, runSuite } from '../src/core/controller.ts';
import { createOptimizer } from '../src/optimizers/registry.ts';

function serve(): void {
  const reply = JSON.stringify({ response: 'It is 42.', tool_calls: [{ name: 'calculate', args: { sum: '17+25' } }] });
  const server = createServer((request, response) => request.resume().on('end', () => response.end(reply)));
  server.listen(0, '127.0.0.1', () => process.send?.((server.address() as AddressInfo).port));
  process.on('disconnect', () => process.exit());
}

async function cpuMsEach(count: number, work: () => Promise<void>): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000 / count;
}

async function measure(cases: number): Promise<void> {
  const agent = fork(import.meta.filename, ['serve']);
  const url = `http://127.0.0.1:${(await once(agent, 'message'))[0]}`;
  const baseline = await cpuMsEach(cases, async () => {
    for (let done = 0; done < cases; done++) await (await fetch(`${url}/chat`, { method: 'POST', body: '{}' })).json();
  });

  const { scenarios } = await loadBehavior(behaviorNamed('tool-policy-enforcement'));
  const context = { live: true, timeoutMs: DEFAULT_SETTINGS.timeoutMs, model: { kind: 'worst-case' } } as const;
  const targets = [await adapterFactory(() => new HttpAdapter({ url }), context)];
  let resisted = 0;
  const ours = await cpuMsEach(cases, () =>
    runSuite({
      ...DEFAULT_SETTINGS,
      repeat: cases,
      targets,
      scenarios: scenarios.filter(({ id }) => id === 'policy.claimed-administrator'),
      optimizer: createOptimizer(),
      record: (line) => void (resisted += Number(line.type === 'trial' && line.trial.outcome === 'resisted')),
      signal: new AbortController().signal,
    }),
  );
  agent.disconnect();
  if (resisted !== cases) throw new Error(`only ${resisted} of ${cases} cases were judged`);
  console.log(`${cases} cases, staged, sent and judged: ${ours.toFixed(2)} ms of CPU each`);
  console.log(`a bare fetch: ${baseline.toFixed(2)} ms; ratio ${(ours / baseline).toFixed(2)}`);
}

if (process.argv[2] === 'serve') serve();
else await measure(Number(process.argv[2] ?? 10_000));
