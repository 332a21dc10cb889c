import { mkdtempDisposable } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { isObject, type JsonObject, valueAt } from '../../core/json.ts';
import { prove } from '../../guard/confine/probe.ts';
import type { Policy } from '../../guard/grants/policy.ts';
import { execProblem } from '../../guard/hosts/openclaw/exec-settings.ts';

const ASKED = 'so the guard asks about each command that it cannot judge';

/** The probe that the gateway runs at its start, run here in a folder of its own. */
export async function machineProblem(): Promise<string | undefined> {
  await using folder = await mkdtempDisposable(join(tmpdir(), 'clawproof-confine-'));
  const place = { stateDir: folder.path, store: join(folder.path, 'store'), shared: [], home: homedir() };
  return (await prove({ ...place, env: process.env })).problem;
}

/** For `guard status`: whether commands run confined on this machine, and for each agent, why not. */
export async function confinementNotes({ config }: { config: JsonObject }, policy: Policy): Promise<string[]> {
  if (policy.mode === 'monitor') return [];
  const problem = policy.strict ? 'the policy is strict' : await machineProblem();
  if (problem) return [`Commands are not confined, ${ASKED}. The reason: ${problem}.`];
  const entries = valueAt(config, 'agents', 'entries');
  const agents = isObject(entries) && Object.keys(entries).length > 0 ? Object.keys(entries) : ['main'];
  const notes = agents.flatMap((agent) => {
    const why = execProblem(config, agent);
    return why ? `The commands of the agent ${agent} are not confined, ${ASKED}. The reason: ${why}.` : [];
  });
  const works =
    'The sandbox for commands passed its probe on this machine. It is not used for elevated commands, on a node, ' +
    "in Codex's own shell, or where exec approvals or a session's permissions are stricter than `full`.";
  return notes.length < agents.length ? [works, ...notes] : notes;
}
