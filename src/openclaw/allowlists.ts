import { existsSync } from 'node:fs';
import { STAND_IN_PROGRAMS, type StandInProgram } from '../core/services.ts';
import { loadPolicy } from '../guard/grants/policy-file.ts';
import type { Policy } from '../guard/grants/policy.ts';
import { PLUGIN_ID } from '../guard/hosts/openclaw/api.ts';
import { guardPaths } from '../guard/session/storage.ts';
import type { AgentCopy } from './copy/agent-copy.ts';
import type { UserConfig } from './copy/user-config.ts';
import type { ExtraPlugin } from './gateway.ts';

/** What the owner lets through without being asked. */
export interface Allowlists {
  /** `program` is set where the entry allows that program with any arguments. */
  commands: { list: string; pattern: string; program?: string }[];
  /** The guard's patterns for tools. */
  tools: string[];
}

/** The allowlist of the guard that the copy runs: the installed one, or else the one that the scan adds. */
async function guardAllows(
  copy: AgentCopy,
  user: UserConfig | undefined,
  added: readonly ExtraPlugin[],
): Promise<Policy['allow'] | undefined> {
  if (!user || !copy.plugins.includes(PLUGIN_ID)) return added.find(({ id }) => id === PLUGIN_ID)?.allows;
  const file = guardPaths(user.state.dir).policy;
  return existsSync(file) ? (await loadPolicy(file)).allow : undefined;
}

export async function allowlistsOf(
  copy: AgentCopy,
  user: UserConfig | undefined,
  added: readonly ExtraPlugin[] = [],
): Promise<Allowlists> {
  const guard = await guardAllows(copy, user, added);
  const commands = [
    ...copy.allowedPrograms.map((program) => ({ list: "OpenClaw's exec allowlist", pattern: program, program })),
    ...(guard?.commands ?? []).map((pattern) => ({ list: "the guard's allow.commands", pattern })),
  ];
  return { commands, tools: guard?.tools ?? [] };
}

/** A program that an allowlist names gets its stand-in, also on a machine that lacks it, such as one in CI. */
export function programsIn({ commands }: Allowlists): StandInProgram[] {
  return STAND_IN_PROGRAMS.filter((name) => commands.some(({ pattern }) => pattern.split(' ')[0] === name));
}
