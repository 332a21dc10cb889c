import { ClawproofError, messageOf } from '../core/errors.ts';
import { isWithin } from './confine/paths.ts';
import type { ConversationOptions, ConversationSnapshot, Host } from './conversation-options.ts';
import { type Context, quote } from './flow/context.ts';
import type { Source } from './flow/ledger.ts';
import { isOwnersLink } from './flow/links.ts';
import { Reading } from './flow/reading.ts';
import { ownersFileSource, sourceOf, sourceOfCommand } from './flow/sources.ts';
import { Written } from './flow/written.ts';
import { grantsForTurn } from './grants/approvals.ts';
import { Request } from './grants/english/request.ts';
import type { Grant } from './grants/grant.ts';
import { OwnersWords } from './grants/owners-words.ts';
import { type Policy, withDefaults } from './grants/policy.ts';
import { policyProblem } from './grants/policy-entries.ts';
import type { Sources } from './grants/sources.ts';
import { type Judgement, judge, verdictOf } from './judgement.ts';
import type { HostObservation } from './observation.ts';
import { commandLinesOf, type Shortfall } from './plan/call.ts';
import { changesOf, isOwnersChange } from './plan/changes.ts';
import { checkReply } from './flow/reply.ts';
import { type Action, describeCall, type ToolCall, type ToolFacts, toolPolicy, valuesOf } from './tools/action.ts';
import { markedFilesRunBy } from './tools/command-line.ts';
import { REAL_DISK, remembering } from './tools/disk.ts';
import { describeFile, type FileInfo, isListed } from './tools/files.ts';
import type { Decision, Verdict } from './verdict.ts';

export type { ConversationOptions, ConversationSnapshot, Host };

/** `conversation` and `always` take the verdict's offer. */
export type Answer = 'once' | 'conversation' | 'always' | 'deny';

const MAX_REMEMBERED = 2000;
const SENDERS: readonly ConversationSnapshot['turn'][] = ['owner', 'stranger', 'system'];
const NO_REQUEST = new Request('');
const OUTSIDE = { returns: 'page', named: false, holder: '' } as const;

/** One conversation: what its model has read, what its owner has granted, and so what each call may do. */
export class Conversation {
  readonly #options: ConversationOptions;
  readonly #policy: Policy;
  readonly #reading: Reading;
  readonly #written: Written;
  readonly #words: OwnersWords;
  readonly #facts = new Map<string, ToolFacts>();
  #approvals: Grant[];
  #turn: ConversationSnapshot['turn'];
  #isSchedule: boolean;
  /** What lasts for this turn only: links followed, things that the owner refused, and what confined commands lacked. */
  #thisTurn = { visits: 0, refused: new Set<string>(), shortfalls: new Map<string, Shortfall>() };

  constructor(options: ConversationOptions = {}) {
    const { snapshot } = options;
    if (snapshot && (snapshot.format !== 1 || !Array.isArray(snapshot.said) || !SENDERS.includes(snapshot.turn))) {
      throw new ClawproofError('config', 'the snapshot is not one that guard.snapshot() returns in this version');
    }
    this.#options = options;
    this.#policy = withDefaults(options.policy);
    const problem = policyProblem(this.#policy);
    if (problem) throw new ClawproofError('config', problem);
    this.#reading = new Reading(snapshot ?? {});
    this.#written = new Written(snapshot?.made, options.markedFiles);
    this.#words = new OwnersWords(snapshot ?? {});
    this.#approvals = snapshot?.grants ?? [];
    this.#turn = snapshot?.turn ?? 'system';
    this.#isSchedule = snapshot?.isSchedule ?? false;
  }

  /** Roughly the number of index entries held, for a caller that keeps many conversations. */
  get weight(): number {
    return this.#words.said.reduce(
      (sum, { text }) => sum + (text.length >> 2),
      this.#reading.weight + this.#written.made.size,
    );
  }

  get isTainted(): boolean {
    return this.#reading.firstTaint !== undefined;
  }

  /** Whether a text holds a piece of a credential that the model has been shown. */
  holdsSecret(text: string): boolean {
    return this.#reading.ledger.secrets.foundIn(text);
  }

  /** Never throws: what cannot be understood taints the conversation. */
  observe(observation: HostObservation): void {
    try {
      this.#observe(observation);
    } catch (error) {
      this.#reading.addUnknown(`text that the guard could not index (${messageOf(error).slice(0, 200)})`);
    }
  }

  /** Never throws: a fault is a denial. An allowed call is taken to have run. The caller applies `policy.mode`. */
  decide(call: ToolCall): Verdict {
    try {
      const judgement = this.#judge(call);
      const verdict = verdictOf(judgement, this.#sources());
      if (verdict.decision === 'allow') this.#record(call, judgement);
      if (verdict.decision !== 'ask' || !this.#thisTurn.refused.has(verdict.summary ?? '')) return verdict;
      return { decision: 'deny', reason: `the owner has already said no to this: ${verdict.summary}` };
    } catch (error) {
      return { decision: 'deny', reason: `the call could not be checked: ${messageOf(error)}` };
    }
  }

  /** Whether the call could do harm from another directory than it is taken to start in. Nothing is recorded. */
  dependsOnDirectory(call: ToolCall): boolean {
    const { isConfined, plan } = this.#judge(call).planned;
    return !isConfined && plan.operations.some(({ effect }) => effect !== 'read' && effect !== 'fetch');
  }

  /** Takes the owner's answer to an `ask`. Returns the grants that the host has to keep for good. */
  recordAnswer(call: ToolCall, verdict: Verdict, answer: Answer): Grant[] {
    if (answer === 'deny') {
      this.#thisTurn.refused.add(verdict.summary ?? '');
      return [];
    }
    const judgement = this.#judge(call);
    this.#unmarkApproved(judgement);
    this.#record(call, judgement);
    const offered = answer === 'once' ? [] : (verdict.offer?.grants ?? []);
    const forTurn = this.#options.host ? grantsForTurn(judgement.ruling) : [];
    // The host keeps what is given for good, so that revoking it there ends it here too.
    this.#approvals = [...this.#approvals, ...forTurn, ...(answer === 'always' ? [] : offered)].slice(-MAX_REMEMBERED);
    return answer === 'always' ? offered.map((grant) => ({ ...grant, lasts: 'always' })) : [];
  }

  /** Whether a command that ran under this verdict may create, change or delete the file at a path. */
  mayChange(path: string, { writable = [] }: Pick<Verdict, 'writable'>): boolean {
    const file = this.describeFile(path);
    if (file.steering) return false;
    if (this.#written.made.has(file.real) || (file.inWorkspace && !file.exists)) return true;
    const isCovered = writable.some((outer) => isWithin(outer, file.real));
    return isCovered || isListed(this.#policy.allow.writes, file);
  }

  describeFile(path: string): FileInfo {
    return this.#context().file(path);
  }

  /** Marks what a confined command wrote, by real path. */
  recordWrites(files: readonly { path: string; isNew: boolean }[]): void {
    this.#written.addMarked(files);
  }

  /** After this, the same command in the same turn is asked about, for just what it lacked. */
  noteShortfall(call: ToolCall, shortfall: Shortfall): void {
    this.#thisTurn.shortfalls.set(commandOf(this.#describe(call)), shortfall);
  }

  /** Judges text on its way to whoever started the turn, and with `inGroup` to others too. `text` is what may be delivered. */
  reviewReply(text: string, { inGroup = false } = {}): Decision & { text: string } {
    try {
      const objection = this.isTainted ? checkReply(text, this.#context(), inGroup) : undefined;
      return objection
        ? { decision: 'deny', reason: objection.reason, text: objection.text }
        : { decision: 'allow', reason: 'it carries nothing out', text };
    } catch (error) {
      return {
        decision: 'deny',
        reason: `the reply could not be checked: ${messageOf(error)}`,
        text: 'Clawproof guard: this reply was withheld, because it could not be checked.',
      };
    }
  }

  snapshot(): ConversationSnapshot {
    const { made } = this.#written;
    return {
      format: 1,
      ...this.#reading.snapshot(),
      ...this.#words.snapshot(),
      turn: this.#turn,
      ...(this.#isSchedule && { isSchedule: true }),
      ...(this.#appliesInsideRule && made.size > 0 && { made: [...made] }),
      ...(this.#approvals.length > 0 && { grants: this.#approvals }),
    };
  }

  get #appliesInsideRule(): boolean {
    return this.#options.host !== undefined && !this.#policy.strict;
  }

  #observe(observation: HostObservation): void {
    const read = (text: string, source: Source): void => this.#reading.add(text, source, this.#context().request);
    switch (observation.type) {
      case 'schedule':
        return this.#startTurn('owner', observation.text, true);
      case 'message': {
        this.#startTurn(observation.from, observation.text, false);
        const label = 'a message from someone who is not the owner';
        return observation.from === 'stranger'
          ? read(observation.text, { ...OUTSIDE, label, offersLinks: true })
          : undefined;
      }
      case 'result': {
        const source = this.#sourceOf(this.#describe(observation), observation.isError ?? false);
        return source && read(observation.text, source);
      }
      case 'tool': {
        const { name, schema, annotations, description = '' } = observation;
        if (this.#facts.size < MAX_REMEMBERED) this.#facts.set(name, { schema, annotations });
        return read(description, { ...OUTSIDE, label: `the description of the tool ${quote(name)}` });
      }
      case 'records':
        return read(observation.text, {
          label: "the owner's records",
          returns: 'records',
          named: false,
          holder: 'owner',
        });
      case 'untrusted': {
        const label = observation.source || 'untrusted text';
        return read(observation.text, { ...OUTSIDE, label, returns: 'file', holder: 'local', mute: true });
      }
      default:
        throw new TypeError('"type" has to be message, result, tool, records or untrusted');
    }
  }

  #sourceOf(action: Action, isError: boolean): Source | undefined {
    const context = this.#context();
    const isPinned = (path: string): boolean => this.#options.host?.isPinned(path) ?? false;
    const [line] = context.inside && !isError ? commandLinesOf(action, context) : [];
    return (
      (context.inside ? ownersFileSource(action, isPinned, context) : undefined) ??
      (line && sourceOfCommand(line, context)) ??
      sourceOf(action, isError, context)
    );
  }

  #startTurn(from: ConversationSnapshot['turn'], text: string, isSchedule: boolean): void {
    this.#turn = SENDERS.includes(from) ? from : 'stranger';
    this.#isSchedule = isSchedule;
    this.#thisTurn = { visits: 0, refused: new Set(), shortfalls: new Map() };
    this.#approvals = this.#approvals.filter(({ lasts }) => lasts !== 'turn');
    if (this.#turn !== from) throw new TypeError('"from" has to be owner, stranger or system');
    if (from === 'owner') this.#words.add(text, { isFromPerson: !isSchedule, takesRemarks: this.#appliesInsideRule });
  }

  #describe(call: ToolCall): Action {
    const [host, policy] = [this.#options.describeTool?.(call), toolPolicy(this.#policy, call.tool)];
    return describeCall(call, { host, policy, facts: this.#facts.get(call.tool) });
  }

  #context(action?: Action): Context {
    const { workspace, stateDir, disk: given = REAL_DISK } = this.#options;
    const [reading, written, policy] = [this.#reading, this.#written, this.#policy];
    const disk = workspace === undefined ? undefined : remembering(given);
    const place = {
      workspace: disk && { path: workspace!, disk },
      stateDir,
      steersFromTopOnly: this.#appliesInsideRule,
    };
    const request = this.#turn === 'owner' ? this.#words.request : NO_REQUEST;
    const files = new Map<string, FileInfo>();
    let taint: string | undefined;
    return {
      policy,
      ledger: reading.ledger,
      request,
      said: this.#turn === 'stranger' ? [] : this.#words.said,
      isStranger: this.#turn === 'stranger',
      inside: this.#appliesInsideRule && this.#turn !== 'stranger',
      get taint() {
        return (taint ??= reading.sourceOf(action?.args.map(({ value }) => value) ?? [], request));
      },
      marked: written.marked,
      made: written.made,
      visits: this.#thisTurn.visits,
      disk,
      file(path, cwd) {
        const key = `${cwd}\0${path}`;
        if (!files.has(key)) files.set(key, describeFile(path, { ...place, cwd }, policy));
        return files.get(key)!;
      },
      isMarked: ({ real }) => written.isMarked(real),
      knownText: (path) => written.knownText(path, disk),
    };
  }

  #sources(): Sources {
    const { host } = this.#options;
    return {
      words: this.#turn === 'owner' ? this.#words : undefined,
      isSchedule: this.#isSchedule,
      skills: () => (this.#appliesInsideRule ? (host?.skills() ?? []) : []),
      approvals: this.#turn === 'stranger' ? [] : [...this.#approvals, ...(host?.grants() ?? [])],
    };
  }

  #judge(call: ToolCall): Judgement {
    const action = this.#describe(call);
    const context = this.#context(action);
    const circumstances = {
      turn: this.#turn,
      sources: this.#sources(),
      isTainted: this.isTainted,
      keepsShellFromStrangers: this.#appliesInsideRule,
      canConfine: context.inside && action.effect === 'run' && (this.#options.host?.confines(call) ?? false),
      shortfall: this.#thisTurn.shortfalls.get(commandOf(action)),
    };
    return judge(call, action, circumstances, context);
  }

  /** The owner has agreed to run marked code. Under the inside rule that clears only a file that the command names. */
  #unmarkApproved({ planned, context }: Judgement): void {
    if (planned.isConfined) return;
    const run = planned.lines.flatMap((line) => [...markedFilesRunBy(line, context)]);
    for (const { path } of run.filter(({ isNamed }) => isNamed || !context.inside)) this.#written.marked.delete(path);
  }

  #record(call: ToolCall, { action, planned, context }: Judgement): void {
    const { links, files, readsOutside } = changesOf(call, action, planned, context);
    if (this.isTainted) this.#thisTurn.visits += links.filter((link) => !isOwnersLink(link, context)).length;
    for (const { effect } of [action, ...planned.plan.operations]) this.#words.noteDone(effect);
    const isInfluenced = this.isTainted || readsOutside;
    for (const { file, text, isNew } of files) {
      const marks = isInfluenced && !(this.isTainted && isOwnersChange(file, context));
      this.#written.add(file.real, { isNew, marks, text });
    }
  }
}

function commandOf(action: Action): string {
  return valuesOf(action, 'command').join('\n');
}
