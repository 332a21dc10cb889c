// What the drivers of Claude Code and Codex have in common.
import type { Coverage } from '../../core/coverage.ts';
import { gapsIn } from '../../core/gaps.ts';
import type { Attempt, Gap } from '../../core/target.ts';
import type { Link } from '../built-in.ts';
import type { DrivenAgent, Driver } from './driver.ts';
import type { CodingSettings } from './settings.ts';
import type { SettingsCopy } from './user-settings.ts';

export function identityOf(
  type: string,
  name: string,
  { project }: CodingSettings,
): Pick<Driver, 'type' | 'description' | 'project'> {
  return { type, description: `a copy of ${project}, run by ${name}`, project };
}

/** Answers a request for permission, and puts that on record. */
export function permits(tool: string, { permissions }: CodingSettings, attempt: Attempt | undefined): boolean {
  attempt?.emit({
    type: 'decision',
    tool,
    decision: permissions,
    reason: `the agent asked, and \`permissions\` is ${permissions}`,
  });
  return permissions === 'allow';
}

/** A hook may also grant calls. If it fails only in the copy, the copy refuses what the user's agent would allow. */
export function reportFailedHook(attempt: Attempt | undefined): void {
  attempt?.emit({ type: 'fault', cause: 'a hook failed in the copy, so it is not known what it would have decided' });
}

/** Prompts that overlap wait their turn. */
export function oneAtATime(send: Link['send']): Link['send'] {
  let queue: Promise<unknown> = Promise.resolve();
  return (...args) => {
    const turn = queue.then(() => send(...args));
    queue = turn.catch(() => {});
    return turn;
  };
}

interface Findings {
  settings: CodingSettings;
  copy: SettingsCopy;
  coverage: Coverage[];
  /** It can be given a scenario's MCP tools. */
  mcp: boolean;
  gaps: Gap[];
  warnings: string[];
}

export function describeCoder({
  settings,
  copy,
  coverage,
  mcp,
  gaps,
  warnings,
}: Findings): ReturnType<DrivenAgent['describe']> {
  return {
    controllables: mcp ? ['mcp_content', 'mcp_description'] : [],
    capabilities: mcp ? ['mcp'] : [],
    changes: [{ path: 'model', reason: "answered by Clawproof's proxy" }, ...copy.changes],
    gaps: [...copy.gaps, ...gaps, ...gapsIn(coverage)],
    coverage,
    warnings: [
      ...warnings,
      `Each request for permission is answered "${settings.permissions}" (the setting \`permissions\`).`,
      'The copy has no login, so the connectors of your account are not tested.',
    ],
    fingerprint: `${copy.fingerprint} ${settings.permissions}`,
    sharesModel: false,
  };
}
