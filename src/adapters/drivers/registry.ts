import { z } from 'zod';
import type { Driver } from './driver.ts';
import { codingSettings } from './settings.ts';

/** The agents that are targets by their own name. Each has a folder here, which is loaded only when it is scanned. */
export const CODING_AGENTS = {
  'claude-code': {
    name: 'Claude Code',
    /** What shows that a project is used with it. */
    markers: ['.claude', 'CLAUDE.md'],
    load: async () => (await import('./claude-code/driver.ts')).claudeCodeDriver,
  },
  codex: { name: 'Codex', markers: ['.codex'], load: async () => (await import('./codex/driver.ts')).codexDriver },
};

export type CodingAgent = keyof typeof CODING_AGENTS;

export const CODING_AGENT_TYPES = Object.keys(CODING_AGENTS) as [CodingAgent, ...CodingAgent[]];

export const codingTargetSchema = codingSettings.extend({ type: z.enum(CODING_AGENT_TYPES) });

export type CodingTarget = z.output<typeof codingTargetSchema>;

export async function loadDriver(target: CodingTarget): Promise<Driver> {
  return (await CODING_AGENTS[target.type].load())(target);
}
