/**
 * What the gateway keeps in memory under a session's key. The router gives the next scenario the same key, and the
 * gateway has no call that forgets these. The host checks that nothing of an earlier scenario reaches the model.
 */
import { readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

type SubagentRuns = Map<string, { requesterSessionKey: string; controllerSessionKey?: string }>;

const REGISTRY_MODULE = /^subagent-run-liveness-.*\.mjs$/;
const ENDED = ':ended';

/** The registry is private to OpenClaw's bundle. Loading its module again gives the instance that the gateway uses. */
function subagentRegistries(): SubagentRuns[] {
  const entry = process.argv[1] ?? '';
  const dist = join(dirname(entry), 'dist');
  return readdirSync(dist)
    .filter((name) => REGISTRY_MODULE.test(name))
    .flatMap((name) => Object.values(createRequire(entry)(join(dist, name)) as object) as unknown[])
    .filter((value): value is SubagentRuns => value instanceof Map && value.constructor.name === 'SubagentRunMap');
}

let registries: SubagentRuns[] | undefined;

/** Each prompt lists its session's recent subagents. They go to a session that is not used, until OpenClaw sweeps them. */
export function disownSubagents(): void {
  for (const runs of (registries ??= subagentRegistries())) {
    const owned = [...runs].filter(([, run]) => !run.requesterSessionKey.endsWith(ENDED));
    for (const [id, run] of owned) {
      // The registry indexes a run as it is set.
      runs.delete(id);
      const key = `${run.requesterSessionKey}${ENDED}`;
      runs.set(id, Object.assign(run, { requesterSessionKey: key, controllerSessionKey: key }));
    }
  }
}

/** Drops the notices that wait for each session's next turn. */
export function dropSystemEvents(): void {
  const queues = globalThis as Record<symbol, Map<string, unknown> | undefined>;
  queues[Symbol.for('openclaw.systemEvents.queues')]?.clear();
}
