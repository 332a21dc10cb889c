import { rmSync } from 'node:fs';
import { Conversation, type ConversationSnapshot, type Host } from '../../conversation.ts';
import type { MarkedStore } from '../../flow/written.ts';
import type { Policy } from '../../grants/policy.ts';
import { GrantStore } from '../../session/grant-store.ts';
import { PinnedSkills, type SkillPin } from '../../session/skill-pins.ts';
import { guardPaths, readStored, storedMarkedFiles, writeStored } from '../../session/storage.ts';
import type { Harness, PluginSettings } from './api.ts';
import { describeClaudesTool } from './claude-tools.ts';
import { Confiner, TO_CONFINED_PROCESS } from './confine.ts';
import { diskWith, type Mounts } from './container.ts';
import { withProgramFolders } from './program-folders.ts';
import { describeTool } from './tools.ts';

const MAX_SESSIONS = 200;
const MAX_WEIGHT = 2_000_000;

/** What is kept on disk for one conversation. */
interface Stored {
  format: 1;
  guard: ConversationSnapshot;
  workspace?: string | undefined;
  sessionId?: string | undefined;
  /** Digests of the beginnings of strangers' messages, so that later turns wrap them too. */
  strangers: string[];
  /** Ids of the calls that did not run, whose results are therefore no stranger's text. */
  refused: string[];
}

export interface Run {
  id: string | undefined;
  /** Its trigger and its sender. */
  origin: string;
  prompt: string;
  /** What the owner typed. */
  request: string;
  canAsk: boolean;
  isOwners: boolean;
  isStranger: boolean;
  /** A script or a subagent is at work, which can act on a result before any hook has been shown it. */
  inCode: boolean;
  harness: Harness | undefined;
  /** Set while Codex has tools of its own. `admitted` holds digests of calls that may reach the hook once more. */
  codexTools?: { admitted: Set<string> } | undefined;
  /** Where its tools work, if that is not the workspace. */
  directory: string | undefined;
  /** Set if its tools work in OpenClaw's own sandbox. */
  mounts: Mounts | undefined;
  /** What to call it in a notice, if nobody is there to read its reply as it comes: `the schedule "Briefing"`. */
  unattended: string | undefined;
}

export interface Session extends Omit<Stored, 'format' | 'guard'> {
  key: string;
  guard: Conversation;
  /** The turn in progress, if one was seen to start. */
  run?: Run | undefined;
  /** The latest turn. OpenClaw starts a turn again after a model's fault, and a memory flush follows one. */
  lastRun?: Run | undefined;
  /** A subagent that has taken over its parent's request and taint, and has yet to read its task. */
  inherits?: boolean;
  /** For a subagent: the conversation whose approvals hold for it. */
  parentKey?: string | undefined;
  /** The pinned skills that the latest system prompt offered. */
  skills?: SkillPin[];
  /** A command has changed the directory of Claude's shell. */
  shellHasMoved?: boolean;
  saved?: string;
}

const UNKNOWN_PAST: ConversationSnapshot = {
  format: 1,
  taint: 'earlier turns of which the guard has no record',
  said: [],
  turn: 'system',
};

/** Every conversation's guard. The recent ones stay in memory, and all of them outlast a restart. */
export class Sessions {
  readonly marked: Required<MarkedStore>;
  readonly grants: GrantStore;
  readonly pinned: PinnedSkills;
  readonly confiner: Confiner;
  readonly #open = new Map<string, Session>();
  readonly #paths: ReturnType<typeof guardPaths>;
  readonly #policy: Policy;
  readonly #stateDir: string;
  readonly #config: () => unknown;

  /** `config` gives the gateway's configuration as it is at that moment. */
  constructor(stateDir: string, { policy, skills = [] }: PluginSettings, config: () => unknown) {
    this.#config = config;
    this.#paths = guardPaths(stateDir);
    this.marked = storedMarkedFiles(this.#paths.marked);
    this.grants = new GrantStore(this.#paths.grants);
    this.pinned = new PinnedSkills(skills);
    this.#policy = policy;
    this.#stateDir = stateDir;
    this.confiner = new Confiner(stateDir, this.#policy, this.marked.addAll);
  }

  /** A conversation that is not on record, or whose record is damaged, counts as tainted. */
  get(key: string, workspace?: string): Session {
    const known = this.find(key) ?? this.start(key, { workspace, snapshot: UNKNOWN_PAST });
    return workspace === undefined || workspace === known.workspace
      ? known
      : this.start(key, { ...known, workspace, snapshot: known.guard.snapshot() });
  }

  find(key: string): Session | undefined {
    const open = this.#open.get(key);
    if (open) return this.#keep(open);
    try {
      const stored = readStored<Stored>(this.#paths.session(key));
      return stored && this.start(key, { ...stored, snapshot: { ...stored.guard, said: [...stored.guard.said] } });
    } catch {
      return this.start(key, { snapshot: UNKNOWN_PAST });
    }
  }

  /** The conversation whose latest turn had this id, if it is still in memory. */
  withRun(id: unknown): Session | undefined {
    return this.#open.values().find(({ lastRun }) => id !== undefined && lastRun?.id === id);
  }

  /** Replaces whatever is known under `key`. */
  start(key: string, from: Partial<Omit<Stored, 'guard'>> & { snapshot?: ConversationSnapshot | undefined }): Session {
    const { workspace, sessionId, strangers = [], refused = [], snapshot } = from;
    // Where the workspace is not known, no relative path may pass for one inside it.
    const guard = new Conversation({
      policy: workspace === undefined ? this.#policy : withProgramFolders(this.#policy, workspace, this.#config()),
      workspace: workspace ?? this.#paths.root,
      stateDir: this.#stateDir,
      snapshot,
      markedFiles: this.marked,
      describeTool: (call) =>
        this.confiner.staysInside(call)
          ? TO_CONFINED_PROCESS
          : (session.lastRun?.harness === 'claude-cli' && describeClaudesTool(call)) || describeTool(call),
      host: this.#hostFor(() => session),
      disk: diskWith(() => session.lastRun?.mounts),
    });
    const session: Session = { key, guard, workspace, sessionId, strangers, refused };
    return this.#keep(session);
  }

  save(session: Session): void {
    const { key, guard, workspace, sessionId, strangers, refused } = session;
    const json = JSON.stringify({
      format: 1,
      guard: guard.snapshot(),
      workspace,
      sessionId,
      strangers,
      refused,
    } satisfies Stored);
    if (json !== session.saved) writeStored(this.#paths.session(key), json);
    session.saved = json;
  }

  forget(key: string): void {
    this.confiner.forget(key);
    this.#open.delete(key);
    rmSync(this.#paths.session(key), { force: true });
    this.grants.remove(({ conversation }) => conversation === key);
  }

  #hostFor(session: () => Session): Host {
    return {
      confines: (call) => {
        // A container of OpenClaw's does not have the wrapper, and Codex refuses a call that is rewritten.
        const { mounts, codexTools } = session().lastRun ?? {};
        return !mounts && !codexTools && this.confiner.confines(call, session());
      },
      grants: () => this.grants.inForce(session().parentKey ?? session().key),
      skills: () => {
        const { revokedSkills } = this.grants.read();
        return (session().skills ?? []).filter(({ name }) => !revokedSkills.includes(name));
      },
      isPinned: (path) => this.pinned.holds(path),
    };
  }

  #keep(session: Session): Session {
    this.#open.delete(session.key);
    let weight = session.guard.weight;
    for (const { guard } of this.#open.values()) weight += guard.weight;
    for (const [key, { guard }] of this.#open) {
      if (this.#open.size < MAX_SESSIONS && weight <= MAX_WEIGHT) break;
      this.#open.delete(key);
      weight -= guard.weight;
    }
    this.#open.set(session.key, session);
    return session;
  }
}
