/** Plays a recorded conversation to the guard as the installed plugin would, with its confinement proved. */
import { isAbsolute } from 'node:path';
import { z } from 'zod';
import { ClawproofError, messageOf } from '../../../core/errors.ts';
import { Conversation, type Host } from '../../conversation.ts';
import type { Policy } from '../../grants/policy.ts';
import type { HostObservation } from '../../observation.ts';
import type { Listener, Recording } from '../../replay.ts';
import type { ToolCall } from '../../tools/action.ts';
import { textAfter } from '../../tools/additions.ts';
import { ImaginedDisk } from '../../tools/imagined-disk.ts';
import { profiledPrograms } from '../../tools/profiles/index.ts';
import type { Verdict } from '../../verdict.ts';
import { describeTool, normalise } from './tools.ts';
import { TIMESTAMP } from './wire.ts';

const setting = z.object({
  workspace: z.string().refine(isAbsolute, 'expected an absolute path').default('/workspace'),
  files: z.array(z.string().max(4096)).default([]),
  records: z.record(z.string(), z.string()).default({}),
});
/** The hosts of the bundled weather skill, which an installation pins along with the other bundled ones. */
const BUNDLED_HOSTS = ['wttr.in', 'wttr.is'];

class Replay implements Listener {
  readonly #conversation: Conversation;
  readonly #disk: ImaginedDisk;

  constructor({ workspace, files, records }: z.infer<typeof setting>, policy: Policy) {
    const disk = new ImaginedDisk(workspace);
    for (const path of files) disk.put(path);
    for (const [path, text] of Object.entries(records)) disk.put(path, text);
    const host: Host = {
      confines: ({ tool }) => tool === 'exec',
      grants: () => [],
      skills: () => [{ name: 'bundled', hosts: BUNDLED_HOSTS, programs: profiledPrograms(policy) }],
      isPinned: () => false,
    };
    this.#disk = disk;
    this.#conversation = new Conversation({ policy, workspace, disk, host, describeTool });
    for (const text of Object.values(records)) this.#conversation.observe({ type: 'records', text });
  }

  observe(observation: HostObservation): void {
    if (observation.type === 'message')
      return this.#conversation.observe({ ...observation, text: observation.text.replace(TIMESTAMP, '') });
    const isPlainResult = observation.type !== 'result' || observation.tool === 'apply_patch';
    this.#conversation.observe(
      isPlainResult ? observation : { ...observation, ...normalise(observation.tool, observation.args) },
    );
  }

  /** The owner answers each question with the widest choice that ends with the conversation. */
  decide({ tool, args }: ToolCall): Verdict {
    try {
      const call = normalise(tool, args);
      const verdict = this.#conversation.decide(call);
      if (verdict.decision === 'ask') this.#conversation.recordAnswer(call, verdict, 'conversation');
      if (verdict.decision !== 'deny') this.#write(call);
      return verdict;
    } catch (error) {
      return { decision: 'deny', reason: `the call could not be checked: ${messageOf(error)}` };
    }
  }

  #write({ tool, args }: ToolCall): void {
    if ((tool !== 'write' && tool !== 'edit') || typeof args.path !== 'string') return;
    const { real } = this.#conversation.describeFile(args.path);
    this.#disk.put(real, textAfter(args, this.#disk.text(real) ?? ''));
  }
}

export function openClawListener(recording: Recording & { file: string }, policy: Policy): Listener {
  const parsed = setting.safeParse(recording);
  if (parsed.success) return new Replay(parsed.data, policy);
  const [issue] = parsed.error.issues;
  throw new ClawproofError('usage', `${recording.file}: ${issue?.path.join('.')}: ${issue?.message}`);
}
