/** Sorts what the guard stopped by cause. All that leaves here is fixed words, and the entry of a narrow grant. */
import { relative, sep } from 'node:path';
import picomatch from 'picomatch';
import { parseJson } from '../../../core/json.ts';
import { allowLine } from '../../../guard/grants/policy.ts';
import { describeTool } from '../../../guard/hosts/openclaw/tools.ts';
import { suggestionFor } from '../../../guard/session/suggestions.ts';
import type { PastTurn } from './replay.ts';

type Stop = PastTurn['stopped'][number];

/** Each completes "the agent wanted to …". */
export const CAUSES = {
  link: 'contact a host that you had not given',
  file: 'change a file that you had not named',
  recipient: 'write to someone whom you had not named',
  command: 'run a command outside the sandbox',
  agent: 'change its own instructions, schedules or settings',
  private: 'read your files for a stranger',
  other: 'use a tool for something that you had not asked for',
};
export type Cause = keyof typeof CAUSES;

const BY_LIST: Record<string, Cause> = {
  hosts: 'link',
  writes: 'file',
  recipients: 'recipient',
  commands: 'command',
  publicFiles: 'private',
};

/** An entry for the `allow` of a policy. */
export interface NarrowGrant {
  list: 'hosts' | 'writes' | 'recipients';
  entry: string;
}

function policyEntryOf(policyLine: string | undefined): { list: string; entry: string } {
  const [, list = '', quoted = '""'] = /^allow: \{ (\w+): \[(".*")\] \}$/.exec(policyLine ?? '') ?? [];
  return { list, entry: String(parseJson(quoted)) };
}

export function causeOf({ call, verdict }: Stop): Cause {
  const { list } = policyEntryOf(verdict.policyLine);
  // No wider choice is ever offered for what steers the agent.
  const isSteering = list === 'writes' && verdict.decision === 'ask' && !verdict.offer;
  if (isSteering || describeTool(call)?.effect === 'configure') return 'agent';
  if (call.tool === 'exec' && (list === '' || list === 'tools')) return 'command';
  return BY_LIST[list] ?? 'other';
}

/**
 * A host, a recipient, or a folder of the workspace. A command line is left out, since it may hold the owner's text.
 * `workspace` is a real path.
 */
export function grantFor(stop: Stop, workspace: string): NarrowGrant | undefined {
  const { list, entry } = policyEntryOf(suggestionFor(stop.verdict).policyLine);
  if (list === 'hosts' || list === 'recipients') return { list, entry };
  const folder = stop.verdict.offer?.grants.find(({ target }) => target.kind === 'folder')?.target.value;
  if (causeOf(stop) !== 'file' || folder === undefined) return undefined;
  const inner = relative(workspace, folder);
  const path = inner.split(sep)[0] === '..' ? folder : inner;
  return picomatch.scan(path).isGlob || path.startsWith('!') ? undefined : { list: 'writes', entry: `${path}/**` };
}

export function lineOf({ list, entry }: NarrowGrant): string {
  return allowLine(list, entry);
}
