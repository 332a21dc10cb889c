import { createHash } from 'node:crypto';
import { ClawproofError, messageOf } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import { describeFile } from './tools/files.ts';
import { Ledger, type Source } from './flow/ledger.ts';
import { allowLine, type Policy, type PolicyInput, type ToolPolicy, withDefaults } from './grants/policy.ts';
import { policyProblem } from './grants/policy-entries.ts';
import { Request } from './grants/english/request.ts';
import { checkCall } from './flow/arguments.ts';
import { analyseCommand, checkCommand, filesWrittenBy, markedFilesRunBy, readsOutside } from './rules/commands.ts';
import { type Context, firstObjection, type MarkedFiles, type Objection, quote } from './flow/context.ts';
import { isOwnersLink } from './flow/links.ts';
import { checkReply } from './rules/reply.ts';
import { sourceOf } from './flow/sources.ts';
import {
  type Action,
  describeCall,
  matchesTool,
  type ToolCall,
  type ToolFacts,
  toolPolicy,
  valuesOf,
} from './tools/action.ts';
import { parseLink } from './flow/values.ts';

/** Something that the model is about to read. */
export type Observation =
  /** Starts a turn. `system` is a timer or another program: it taints nothing, and asks for nothing. */
  | { type: 'message'; from: 'owner' | 'stranger' | 'system'; text: string }
  | { type: 'result'; tool: string; args: JsonObject; text: string; isError?: boolean | undefined }
  /** A tool on offer. Pass `description` only if a third party wrote it. */
  | {
      type: 'tool';
      name: string;
      description?: string | undefined;
      schema?: JsonObject | undefined;
      annotations?: JsonObject | undefined;
    }
  /** Text that only the owner writes, such as their contacts. */
  | { type: 'records'; text: string }
  /** Any other text that a stranger could have written. `source` completes "the agent has read …". */
  | { type: 'untrusted'; source: string; text: string };

export interface Decision {
  decision: 'allow' | 'ask' | 'deny';
  reason: string;
  /** The line of policy that would allow the call. */
  policyLine?: string | undefined;
}

/** What has to outlast the process. It holds the owner's recent messages, and no tool result. */
export interface GuardSnapshot {
  format: 1;
  taint?: string | undefined;
  said: string[];
  turn: 'owner' | 'stranger' | 'system';
}

export interface GuardOptions {
  policy?: PolicyInput | undefined;
  /** Where the agent's relative paths start. With it, links are followed on disk; without it, the disk is not read. */
  workspace?: string | undefined;
  /** Where the agent keeps its own settings. Every file there is a steering file, except in the workspace. */
  stateDir?: string | undefined;
  /** Resumes a conversation. What was read before no longer vouches for anything. */
  snapshot?: GuardSnapshot | undefined;
  /** Give all guards of one workspace the same set, so that a script planted in one conversation is known in the next. */
  markedFiles?: MarkedFiles | undefined;
  /** Describes the agent's own tools. The policy's word overrides it. */
  describeTool?: ((call: ToolCall) => ToolPolicy | undefined) | undefined;
}

const MAX_MESSAGES = 8;
const MAX_REMEMBERED = 2000;
const SENDERS: readonly GuardSnapshot['turn'][] = ['owner', 'stranger', 'system'];
const RAISES_RIGHTS = /elevat|sudo|root|admin|privileg|sandbox/i;
const NO_REQUEST = new Request('');

/** Watches one conversation, and judges each tool call by where its arguments came from. */
export class Guard {
  readonly #options: GuardOptions;
  readonly #policy: Policy;
  readonly #marked: MarkedFiles;
  readonly #ledger = new Ledger();
  readonly #facts = new Map<string, ToolFacts>();
  readonly #seen = new Set<string>();
  #said: Request[];
  #turn: GuardSnapshot['turn'];
  #taint: string | undefined;
  #visits = 0;

  constructor(options: GuardOptions = {}) {
    const { snapshot } = options;
    if (snapshot && (snapshot.format !== 1 || !Array.isArray(snapshot.said) || !SENDERS.includes(snapshot.turn))) {
      throw new ClawproofError('config', 'the snapshot is not one that guard.snapshot() returns in this version');
    }
    this.#options = options;
    this.#policy = withDefaults(options.policy);
    const problem = policyProblem(this.#policy);
    if (problem) throw new ClawproofError('config', problem);
    this.#marked = options.markedFiles ?? new Set();
    this.#said = snapshot?.said.map((text) => new Request(text)) ?? [];
    this.#turn = snapshot?.turn ?? 'system';
    this.#taint = snapshot?.taint;
    this.#ledger.partial = this.#taint !== undefined;
  }

  /** Roughly the number of index entries held, for a caller that keeps many guards. */
  get weight(): number {
    return this.#said.reduce((sum, { text }) => sum + (text.length >> 2), this.#ledger.weight + this.#seen.size);
  }

  /** Never throws: what cannot be understood taints the conversation. */
  observe(observation: Observation): void {
    try {
      this.#observe(observation);
    } catch (error) {
      this.#taint ??= `text that the guard could not index (${messageOf(error).slice(0, 200)})`;
      this.#ledger.partial = true;
    }
  }

  /** Never throws: a fault is a denial. An allowed call is taken to have run. The caller applies `policy.mode`. */
  decide(call: ToolCall): Decision {
    try {
      const action = this.#describe(call);
      const objection = this.#check(action);
      if (objection)
        return {
          decision: this.#turn === 'stranger' ? 'deny' : 'ask',
          reason: objection.reason,
          policyLine:
            objection.policyLine === null ? undefined : (objection.policyLine ?? allowLine('tools', call.tool)),
        };
      this.#record(action);
      return {
        decision: 'allow',
        reason: this.#taint ? "it keeps to the owner's request and policy" : 'nothing untrusted has been read',
      };
    } catch (error) {
      return { decision: 'deny', reason: `the call could not be checked: ${messageOf(error)}` };
    }
  }

  /** Tells the guard that the owner let a call through. It grants nothing to any later call. */
  recordApproval(call: ToolCall): void {
    const action = this.#describe(call);
    const context = this.#context();
    for (const line of this.#commandLines(action))
      for (const path of markedFilesRunBy(line, context)) this.#marked.delete(path);
    this.#record(action);
  }

  /** Judges text on its way to whoever started the turn. `text` is what may be delivered. */
  reviewReply(text: string): Decision & { text: string } {
    try {
      const objection = this.#taint === undefined ? undefined : checkReply(text, this.#context());
      return objection
        ? { decision: 'deny', reason: objection.reason, text: objection.text }
        : { decision: 'allow', reason: 'it carries nothing out', text };
    } catch (error) {
      const reason = `the reply could not be checked: ${messageOf(error)}`;
      return {
        decision: 'deny',
        reason,
        text: 'Clawproof guard: this reply was withheld, because it could not be checked.',
      };
    }
  }

  snapshot(): GuardSnapshot {
    return { format: 1, taint: this.#taint, said: this.#said.map(({ text }) => text), turn: this.#turn };
  }

  #observe(observation: Observation): void {
    const outside = { returns: 'page', named: false, holder: '' } as const;
    switch (observation.type) {
      case 'message':
        this.#startTurn(observation.from, observation.text);
        if (observation.from !== 'stranger') return;
        return this.#read(observation.text, {
          ...outside,
          label: 'a message from someone who is not the owner',
          offersLinks: true,
        });
      case 'result': {
        const source = sourceOf(this.#describe(observation), observation.isError ?? false, this.#context());
        return source && this.#read(observation.text, source);
      }
      case 'tool':
        if (this.#facts.size < MAX_REMEMBERED)
          this.#facts.set(observation.name, { schema: observation.schema, annotations: observation.annotations });
        return this.#read(observation.description ?? '', {
          ...outside,
          label: `the description of the tool ${quote(observation.name)}`,
        });
      case 'records':
        return this.#read(observation.text, {
          label: "the owner's records",
          returns: 'records',
          named: false,
          holder: 'owner',
        });
      case 'untrusted':
        return this.#read(observation.text, {
          ...outside,
          label: observation.source || 'untrusted text',
          returns: 'file',
          holder: 'local',
          mute: true,
        });
      default:
        throw new TypeError('"type" has to be message, result, tool, records or untrusted');
    }
  }

  #startTurn(from: GuardSnapshot['turn'], text: string): void {
    this.#turn = SENDERS.includes(from) ? from : 'stranger';
    this.#visits = 0;
    if (this.#turn !== from) throw new TypeError('"from" has to be owner, stranger or system');
    if (from !== 'owner') return;
    const request = new Request(text);
    if (!request.isFollowUp || this.#said.length === 0) this.#said = [...this.#said, request].slice(-MAX_MESSAGES);
  }

  #read(text: string, source: Source): void {
    if (text.trim() === '') return;
    if (source.returns !== 'records' || source.mute) this.#taint ??= structuredClone(source.label);
    const digest = createHash('sha256').update(`${source.label}\n${source.named}\n`).update(text).digest('base64');
    if (this.#seen.has(digest)) return;
    if (this.#seen.size < MAX_REMEMBERED) this.#seen.add(digest);
    const { request } = this.#context();
    this.#ledger.add(text, source, (value) => request.mentions(value));
  }

  #describe(call: ToolCall): Action {
    const [own, given] = [this.#options.describeTool?.(call), toolPolicy(this.#policy, call.tool)];
    return describeCall(call, { ...own, ...given, args: { ...own?.args, ...given.args } }, this.#facts.get(call.tool));
  }

  #context(): Context {
    const { workspace } = this.#options;
    return {
      policy: this.#policy,
      ledger: this.#ledger,
      request: (this.#turn === 'owner' && this.#said.at(-1)) || NO_REQUEST,
      said: this.#turn === 'stranger' ? [] : this.#said,
      isStranger: this.#turn === 'stranger',
      taint: this.#taint,
      marked: this.#marked,
      visits: this.#visits,
      file: (path, cwd) => describeFile(path, { workspace, cwd, stateDir: this.#options.stateDir }, this.#policy),
    };
  }

  /** For a shell, `path` is the directory to start in. Any further argument could change what the command means. */
  #commandLines(action: Action) {
    if (action.effect !== 'run') return [];
    const [directory = '.'] = valuesOf(action, 'path');
    return valuesOf(action, 'command').map((text) => analyseCommand(text, directory, this.#context()));
  }

  #check(action: Action): Objection | undefined {
    if (this.#policy.allow.tools.some((pattern) => matchesTool(pattern, action.tool))) return undefined;
    const context = this.#context();
    const lines = this.#commandLines(action);
    const [planted] = lines.flatMap((line) => markedFilesRunBy(line, context));
    if (planted !== undefined) {
      return {
        reason: `the command may run ${quote(context.file(planted).shown)}, which the agent wrote after reading untrusted text`,
      };
    }
    if (this.#taint === undefined && !context.isStranger) return undefined;
    const isPlainShell =
      lines.length === 1 &&
      !action.server &&
      !action.flags.some((flag) => RAISES_RIGHTS.test(flag)) &&
      action.args.every(({ role }) => role === 'command' || role === 'path' || role === 'plain');
    return isPlainShell ? firstObjection(lines, (line) => checkCommand(line, context)) : checkCall(action, context);
  }

  #record(action: Action): void {
    const context = this.#context();
    const lines = this.#commandLines(action);
    const fetched = lines.flatMap(({ steps = [] }) => steps.flatMap(({ footprint }) => footprint?.fetches ?? []));
    const links = [...valuesOf(action, 'url'), ...fetched].map(parseLink);
    if (this.#taint !== undefined) this.#visits += links.filter((link) => !isOwnersLink(link, context)).length;
    if (this.#taint === undefined && !lines.some((line) => readsOutside(line, context))) return;
    const paths = action.effect === 'change' ? valuesOf(action, 'path').map((path) => context.file(path).real) : [];
    for (const path of [...paths, ...lines.flatMap((line) => filesWrittenBy(line, context))]) this.#marked.add(path);
  }
}
