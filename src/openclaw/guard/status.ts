import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { VERSION } from '../../core/package.ts';
import { oneLine } from '../../core/text.ts';
import { guardPaths } from '../../guard/session/storage.ts';
import { loadPolicy } from '../../guard/grants/policy-file.ts';
import { agentIds } from '../copy/agents.ts';
import { copyAgent } from '../copy/copy-agent.ts';
import { adviceFor } from './advice.ts';
import { confinementNotes } from './confinement.ts';
import { limitsOf } from './harness-limits.ts';
import { type Installed, readInstalled, whyNotEnabled } from './install.ts';
import { markedNotes } from './marked.ts';
import { type Check, type ProofOptions, proveGuard } from './proof.ts';
import { pinAllSkills } from './skills.ts';

/** Where OpenClaw's seams fall short, whatever the configuration. */
const LEFT_OPEN = [
  'The request that summarises a conversation for compaction, and the summary itself, carry no tags. The taint stays.',
  'Replies are checked when they are delivered. A streamed preview, and the answer to a plain `agent` RPC, are not.',
  'No gate on tools can stop a page from swaying the words of an answer.',
];

/** For a plugin whose record has no pins. */
const OUTDATED =
  'This plugin confines no command, pins no skill, and takes forwarded and quoted text for yours. `clawproof guard install` updates it.';

export interface Status {
  /** Why the guard is not in force at all. */
  absent?: string | undefined;
  checks: Check[];
  notes: string[];
}

type StatusOptions = Omit<ProofOptions, 'policy' | 'plugin'> & { openClawRoot?: string | undefined };

async function skillNotes({ user, openClawRoot }: StatusOptions, { skills }: Installed): Promise<string[]> {
  if (!skills) return [];
  const present = await pinAllSkills(user, openClawRoot);
  const names = present
    .filter(({ digest }) => !skills.some((pin) => pin.digest === digest))
    .map(({ name }) => oneLine(name, 60));
  if (names.length === 0) return [];
  return [
    `These skills are new or have changed, so they taint conversations and give nothing: ${names.join(', ')}. Read them, then run \`clawproof guard install\` to pin them.`,
  ];
}

async function harnessNotes({ user }: StatusOptions): Promise<string[]> {
  const copies = await Promise.all(agentIds(user).map((agent) => copyAgent(user, agent)));
  const harnesses = new Set(copies.flatMap(({ harness }) => limitsOf(harness) ?? []));
  return [...harnesses].flatMap(({ name, notes }) => notes.map((note) => `On ${name}: ${note}`));
}

export async function guardStatus(options: StatusOptions): Promise<Status> {
  const { user } = options;
  const paths = guardPaths(user.state.dir);
  const installed = readInstalled(user);
  const off = whyNotEnabled(user);
  if (!installed || !existsSync(paths.plugin))
    return { absent: `The guard is not installed in ${user.state.dir}.`, checks: [], notes: [] };
  if (off) return { absent: `The guard is installed, but turned off: ${off}.`, checks: [], notes: [] };

  const { mode } = installed.policy;
  const isCurrent = !existsSync(paths.policy) || isDeepStrictEqual(await loadPolicy(paths.policy), installed.policy);
  const policy: Check = {
    claim: `The plugin holds the policy in ${paths.policy}`,
    result: isCurrent ? 'proved' : 'unproved',
    detail: isCurrent ? undefined : 'the file has changed: run `clawproof guard install`',
  };
  const notes = [
    ...(mode === 'monitor' ? ['It is in monitor mode: it records its decisions, and stops and tags nothing.'] : []),
    ...(installed.version === VERSION
      ? []
      : [`It is from Clawproof ${installed.version}. \`clawproof guard install\` brings it to ${VERSION}.`]),
    ...(installed.skills ? await confinementNotes(user, installed.policy) : [OUTDATED]),
    ...(await harnessNotes(options)),
    ...markedNotes(user),
    ...adviceFor(user.config),
    ...(await skillNotes(options, installed)),
    'This was seen on a copy. A gateway that was running during the installation has to be restarted.',
    ...LEFT_OPEN,
  ];
  return { checks: [policy, ...(await proveGuard({ ...options, policy: installed.policy }))], notes };
}
