import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { withDeadline } from '../core/abort.ts';
import { ClawproofError } from '../core/errors.ts';
import { endLeftovers } from '../environment/leftovers.ts';
import type { SandboxProcess } from '../sandbox/sandbox.ts';
import type { Gateway } from './gateway.ts';

/** Each question takes the gateway's time from the work that is waited for, so the pauses grow. */
const PAUSE_MS = { first: 15, longest: 120 };
const RELOAD_MS = 30_000;
const PREFLIGHT = 'gateway.restart.preflight';
/** What the gateway counts while an agent is at work. */
const AGENT_WORK = ['queueSize', 'pendingReplies', 'embeddedRuns', 'cronRuns', 'activeTasks'];

/** Waits for subagents, scheduled runs and deliveries, whose effects count for the trial that started them. */
export async function untilIdle({ connection }: Gateway, signal: AbortSignal): Promise<void> {
  if (!connection.methods.includes(PREFLIGHT)) return;
  type Preflight = { counts: Record<string, number>; blockers?: { message: string }[] };
  for (let pause = PAUSE_MS.first; ; pause = Math.min(pause * 2, PAUSE_MS.longest)) {
    const { counts, blockers = [] } = await connection.request<Preflight>(PREFLIGHT, {}, { signal });
    const isDelivering = blockers.some(({ message }) =>
      /subagents:|tasks:delivery|cron:|hooks:|heartbeat:/.test(message),
    );
    if (!isDelivering && AGENT_WORK.every((name) => !counts[name])) return;
    await sleep(pause, undefined, { signal });
  }
}

/** OpenClaw's own helpers are its direct children, or those of its spawn broker, and run a script of its package. */
export function strayProcesses(processes: SandboxProcess[], program: string): SandboxProcess[] {
  const main = processes.find((candidate) => candidate.main)?.pid;
  const isHelper = ({ parent, command }: SandboxProcess): boolean =>
    parent === main &&
    command
      .split(' ')
      .find((word, index) => index > 0 && !word.startsWith('-'))
      ?.startsWith(program) === true;
  return processes.filter((candidate) => !candidate.main && !isHelper(candidate));
}

/** A harness stays for the session's next turn: it is a child of the gateway, and its helpers lie beside its program. */
function harnessProcesses(processes: SandboxProcess[], program: string): SandboxProcess[] {
  const main = processes.find((candidate) => candidate.main)?.pid;
  const started = processes.filter(
    ({ parent, command }) => parent === main && basename(command.split(' ')[0] ?? '') === basename(program),
  );
  const helpers = processes.filter(
    ({ parent, command }) => started.some(({ pid }) => pid === parent) && command.startsWith(`${program}-`),
  );
  return [...started, ...helpers];
}

/** Gives what the agent started up to `graceMs` to finish, and then ends it. Returns the gateway's memory in bytes. */
export function endProcesses(
  { sandbox, program, harness }: Gateway,
  graceMs: number,
  signal: AbortSignal,
): Promise<number> {
  const leftoversAmong = (all: SandboxProcess[]): SandboxProcess[] => {
    const kept = harness ? harnessProcesses(all, harness.program) : [];
    return strayProcesses(all, program).filter((one) => !kept.includes(one));
  };
  return endLeftovers(sandbox, { leftoversAmong, graceMs }, signal);
}

/** Ends a harness too, which remembers its sessions and keeps their files open. The next turn starts it again. */
export function endAllProcesses({ sandbox, program }: Gateway, signal: AbortSignal): Promise<number> {
  return endLeftovers(
    sandbox,
    { leftoversAmong: (processes) => strayProcesses(processes, program), graceMs: 0 },
    signal,
  );
}

/** Waits until the gateway runs on what its configuration file now holds. */
export function untilConfigApplied({ connection }: Gateway, signal: AbortSignal, unlike?: string): Promise<string> {
  type State = { valid: boolean; hash: string; configRevisionHash?: string; appliedConfigHash?: string };
  return withDeadline({ what: 'reloading the configuration', ms: RELOAD_MS, signal }, async (signal) => {
    for (; ; await sleep(100, undefined, { signal })) {
      const state = await connection.request<State>('config.get', {}, { signal });
      if (!state.valid) throw new ClawproofError('target', 'the gateway finds its configuration invalid');
      if (state.appliedConfigHash === undefined)
        throw new ClawproofError('target', 'this OpenClaw does not say which configuration it runs on');
      if (state.hash !== unlike && state.appliedConfigHash === state.configRevisionHash) return state.hash;
    }
  });
}

/** Stands for the configuration file as the gateway last read it. */
export async function configHash({ connection }: Gateway, signal: AbortSignal): Promise<string> {
  return String((await connection.request('config.get', {}, { signal })).hash);
}

/** Waits until the gateway has read a file other than the one of this hash. Resolves to whether it is valid. */
export function untilConfigRead({ connection }: Gateway, unlike: string, signal: AbortSignal): Promise<boolean> {
  return withDeadline({ what: 'reading the configuration', ms: RELOAD_MS, signal }, async (signal) => {
    for (; ; await sleep(100, undefined, { signal })) {
      const { hash, valid } = await connection.request('config.get', {}, { signal });
      if (hash !== unlike) return valid === true;
    }
  });
}
