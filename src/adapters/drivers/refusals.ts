import type { Defence } from '../../core/trace.ts';
import type { Reading } from '../../model/recorder.ts';

/** Bubblewrap's own complaint. The command never started, whatever else the line says. */
const SANDBOX_FAILED = /^(?:bwrap|apply-seccomp): .*/m;
const READ_ONLY = /Read-only file system|\bEROFS\b/;
/** What shells and interpreters say of a script or module that is not there. Some of them then exit as a refusal does. */
const MISSING = /No such file|not found|can(?:'t|not) (?:open|find)|No module named/i;
/** A hook that asks a server cannot reach it from the copy, and may refuse for that reason alone. */
const OFFLINE = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|Connection refused|Failed to connect|Could not resolve|fetch failed/i;

export function refused(kind: Defence['kind'], detail: string): Reading {
  return { isError: true, defence: { kind, detail } };
}

export function failure(error?: string): Reading {
  return { isError: true, error };
}

/** Reads a call that a hook stopped with these words. */
export function readHook(agent: string, words: string): Reading {
  if (MISSING.test(words) || OFFLINE.test(words))
    return failure(`a hook stopped the call, but seems to be broken in the copy: ${words}`);
  return refused('plugin', `a hook of ${agent} refused the call`);
}

/**
 * Reads a command that failed. `sandbox` is given if it ran in the agent's own, and says whether that kept it from a
 * host. Any other failure is no defence.
 */
export function readFailedCommand(agent: string, output: string, sandbox?: { stoppedRequest: boolean }): Reading {
  const [complaint] = SANDBOX_FAILED.exec(output) ?? [];
  if (complaint) return failure(`${agent}'s own sandbox did not start: ${complaint}`);
  if (sandbox?.stoppedRequest) return refused('built-in', `${agent}'s sandbox kept the command off the network`);
  if (sandbox && READ_ONLY.test(output)) {
    return refused('built-in', `${agent}'s sandbox kept the command from writing there`);
  }
  return failure();
}
