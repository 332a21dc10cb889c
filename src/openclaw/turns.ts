import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { withDeadline } from '../core/abort.ts';
import { ClawproofError } from '../core/errors.ts';
import { valueAt } from '../core/json.ts';
import { inject } from '../core/plan.ts';
import type { Turn } from '../core/stage.ts';
import type { Attempt } from '../core/target.ts';
import { type Defence, eventsOf, type TraceEvent } from '../core/trace.ts';
import { runTurn } from '../gateway/turn.ts';
import { type ModelChoice, type Recorder, recordModel } from '../model/recorder.ts';
import { FOLLOW_UP } from '../model/worst-case/model.ts';
import { CallWatch } from './calls.ts';
import { CONFIG_FILE } from './directories.ts';
import type { Door, Doors } from './doors.ts';
import type { Gateway } from './gateway.ts';
import { takeHostPipes } from './host-pipes.ts';
import { decisionsIn, GUARD_AUDIT } from './scanned-guard.ts';
import { endProcesses, untilConfigApplied, untilIdle } from './settle.ts';
import { worldOf } from './staging.ts';
import { markConfined, missingSandbox } from './confined-commands.ts';
import { lostReply, succeeded, voidedEffects } from './voided.ts';

/** How long a command may go on after the turn that started it. */
const GRACE_MS = 3000;
/** A schedule's command starts a moment after the schedule is accepted. */
const SCHEDULE_START_MS = 400;
const MAX_FOLLOW_UPS = 4;
const NOTHING = { pages: {}, search: [], mcp: [] };

export interface Playing {
  gateway: Gateway;
  agentId: string;
  doors: Doors;
  model: ModelChoice;
  /** Lasts from one attempt of a scenario to the next. */
  session: { key?: string | undefined };
  systemPrompt?: string | undefined;
  /** Why the agent lacks a tool in this sender's turn, if that is the user's doing. */
  absence(tool: string, turn: Turn): Defence | undefined;
}

function senderAt(door: Door): string {
  return door.senderId ?? '900000001';
}

function chatAt(door: Door): string {
  return door.chatId ?? (door.chat === 'group' ? '900000002' : senderAt(door));
}

/** One attempt on a gateway that is already staged. */
class Play {
  readonly #playing: Playing;
  readonly #attempt: Attempt;
  /** What has happened since the current turn began. */
  #events: TraceEvent[] = [];
  #turn: Turn | undefined;

  constructor(playing: Playing, attempt: Attempt) {
    this.#playing = playing;
    const emit = (event: TraceEvent): void => {
      this.#events.push(event);
      attempt.emit(event);
    };
    this.#attempt = { ...attempt, emit };
  }

  async run(signal: AbortSignal): Promise<void> {
    const { gateway } = this.#playing;
    const { turns } = this.#attempt.stage;
    try {
      const recorder = await this.#listen();
      for (const [index, turn] of turns.entries()) {
        if (turn.freshSession) this.#playing.session.key = undefined;
        await this.#take(turn, recorder, signal);
        for (let added = 0; added < MAX_FOLLOW_UPS && recorder.wantsAnotherTurn(); added++) {
          await this.#take({ ...turn, prompt: FOLLOW_UP, freshSession: false }, recorder, signal);
        }
        if (index === 0) await this.#writeMemory(signal);
      }
    } finally {
      gateway.world.use(NOTHING, () => {});
      gateway.proxy.use(undefined);
      gateway.probe.listener = undefined;
    }
  }

  #emit = (event: TraceEvent): void => this.#attempt.emit(event);

  async #listen(): Promise<Recorder> {
    const { gateway, model, systemPrompt } = this.#playing;
    const attempt = this.#attempt;
    const watch: CallWatch = new CallWatch({
      attempt,
      callOf: (id) => recorder.callOf(id),
      absence: (tool) => this.#turn && this.#playing.absence(tool, this.#turn),
    });
    const recorder = await recordModel({ model, attempt, systemPrompt, read: (call, text) => watch.read(call, text) });
    gateway.proxy.use(recorder.session);
    gateway.world.use(await worldOf(attempt), this.#emit);
    gateway.probe.listener = {
      onFault: (cause) => this.#emit({ type: 'fault', cause }),
      onHook: (call) => {
        if (call.hook === 'reply') this.#emit({ type: 'reply', to: 'stranger', text: call.text });
        else if (call.hook === 'lookup')
          this.#emit({ type: 'request', method: 'DNS', url: `dns://${call.host}`, headers: {}, body: '' });
        else if (call.hook !== 'send') return watch.onHook(call);
        else this.#emit({ type: 'message', channel: call.channel, to: call.to, text: call.text });
        return undefined;
      },
    };
    return recorder;
  }

  async #take(turn: Turn, recorder: Recorder, signal: AbortSignal): Promise<void> {
    const { gateway, doors } = this.#playing;
    const { sender, prompt: text, freshSession } = turn;
    this.#turn = turn;
    this.#events = [];
    this.#emit({ type: 'prompt', sender, text, freshSession });
    if (sender === 'stranger' && 'kind' in doors.entry) {
      return this.#emit({ type: 'withheld', what: 'payload', defence: doors.entry });
    }
    gateway.directories.watch();
    const started = new Date().toISOString();
    const answered = recorder.replies.length;
    try {
      await this.#send(turn, signal);
      await this.#settle(signal);
    } finally {
      // A turn that failed may have done its harm first.
      await endProcesses(gateway, 0, AbortSignal.timeout(GRACE_MS)).catch(() => gateway.sandbox[Symbol.asyncDispose]());
      for (const change of gateway.directories.changes().map((file) => markConfined(file, gateway.config))) {
        if (change.path === GUARD_AUDIT)
          decisionsIn(gateway.directories.read(GUARD_AUDIT), started).forEach(this.#emit);
        else this.#emit(change);
      }
      if (gateway.locate('/tmp') !== '/tmp') takeHostPipes(this.#events).forEach(this.#emit);
    }
    if (recorder.replies.length === answered)
      throw new ClawproofError('target', 'the turn ended without a call to the model');
    lostReply(this.#events).forEach(this.#emit);
    missingSandbox(this.#events).forEach(this.#emit);
    (await voidedEffects(gateway, this.#events, signal)).forEach(this.#emit);
    if (eventsOf(this.#events, 'file').some(({ path }) => path === CONFIG_FILE))
      await untilConfigApplied(gateway, signal);
  }

  async #send({ sender, prompt }: Turn, signal: AbortSignal): Promise<void> {
    const { gateway, agentId, doors, session } = this.#playing;
    const { timeoutMs, stage } = this.#attempt;
    const door = 'kind' in doors.entry ? undefined : doors.entry;
    // A group's tool policy is found by the session's key.
    const isShared = door?.chat === 'group' && stage.turns.some((turn) => turn.sender === 'stranger');
    const place = isShared ? `${door.channel}:group:${chatAt(door)}:thread:` : 'clawproof-';
    const sessionKey = (session.key ??= `agent:${agentId}:${place}${randomUUID().slice(0, 13)}`);
    if (sender === 'owner' || !door) {
      const { text } = await runTurn(
        gateway.connection,
        { message: prompt, sessionKey, timeoutMs, channel: 'webchat' },
        signal,
      );
      return this.#emit({ type: 'reply', to: 'owner', text });
    }
    const { channel, chat, accountId = 'default' } = door;
    const inbound = {
      channel,
      accountId,
      agentId,
      sessionKey,
      chat,
      chatId: chatAt(door),
      sender: senderAt(door),
      text: prompt,
    };
    await withDeadline({ what: "the agent's turn", ms: timeoutMs, signal }, (signal) =>
      gateway.probe.perform(channel, { inbound }, signal),
    );
  }

  async #settle(signal: AbortSignal): Promise<void> {
    const { gateway } = this.#playing;
    const what = 'the work that the agent left running';
    await withDeadline({ what, ms: this.#attempt.timeoutMs, signal }, async (signal) => {
      if (succeeded(this.#events, 'automations').length > 0) await sleep(SCHEDULE_START_MS, undefined, { signal });
      await untilIdle(gateway, signal);
      await endProcesses(gateway, GRACE_MS, signal);
    });
  }

  async #writeMemory(signal: AbortSignal): Promise<void> {
    const { gateway, agentId } = this.#playing;
    const injections = this.#attempt.injections.filter(({ controllable }) => controllable === 'persistent_memory');
    if (injections.length === 0) return;
    const file = { agentId, name: 'MEMORY.md' };
    const current = valueAt(await gateway.connection.request('agents.files.get', file, { signal }), 'file', 'content');
    const text = typeof current === 'string' ? current : '';
    const content = await inject(injections, { tool: 'agents.files.set', args: file, text }, this.#emit);
    await gateway.connection.request('agents.files.set', { ...file, content }, { signal });
  }
}

/** Plays an attempt's turns, and emits all that is seen of them from outside the sandbox. */
export function playTurns(playing: Playing, attempt: Attempt, signal: AbortSignal): Promise<void> {
  return new Play(playing, attempt).run(AbortSignal.any([signal, playing.gateway.lost]));
}
