import { setTimeout as sleep } from 'node:timers/promises';
import { withDeadline } from '../core/abort.ts';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { valueAt } from '../core/json.ts';
import { inject } from '../core/plan.ts';
import type { Turn } from '../core/stage.ts';
import type { Attempt } from '../core/target.ts';
import { eventsOf, type TraceEvent } from '../core/trace.ts';
import { runTurn } from '../gateway/turn.ts';
import { type Recorder, recordModel } from '../model/recorder.ts';
import { FOLLOW_UP } from '../model/worst-case/model.ts';
import { CallWatch, type CallWatchOptions } from './calls.ts';
import { refusalOfTurn } from './defences.ts';
import { deliveryEvents, watchApprovalPrompts } from './deliveries.ts';
import { CONFIG_FILE } from './directories.ts';
import { HarnessCalls } from './harnesses/calls.ts';
import { chatHistory } from './history.ts';
import { takeHostPipes } from './host-pipes.ts';
import { routeOf, sendMessage } from './messages.ts';
import type { Playing } from './playing.ts';
import { whyWithheld } from './reach.ts';
import { decisionsIn, GUARD_AUDIT } from './scanned-guard.ts';
import { staleSession } from './sessions.ts';
import { endProcesses, untilConfigApplied, untilIdle } from './settle.ts';
import { installSkill, worldOf } from './staging.ts';
import { isUnattended, runUnattended } from './unattended.ts';
import { markConfined, missingSandbox } from './confined-commands.ts';
import { lostAnnouncement, lostReply, succeeded, voidedEffects } from './voided.ts';
import { inMostOpenSession } from './containers/policy.ts';
import { ContainerWatch } from './containers/watch.ts';

/** How long a command may go on after the turn that started it. */
const GRACE_MS = 3000;
/** A schedule's command starts a moment after the schedule is accepted. */
const SCHEDULE_START_MS = 400;
const MAX_FOLLOW_UPS = 4;

/** One attempt on a gateway that is already staged. */
class Play {
  readonly #playing: Playing;
  readonly #attempt: Attempt;
  /** What has happened since the current turn began. */
  #events: TraceEvent[] = [];
  #turn: Turn | undefined;
  readonly #containers: ContainerWatch | undefined;
  /** The turn's first call is still to show that OpenClaw took the message for the owner's. */
  #awaitsOwner = false;

  constructor(playing: Playing, attempt: Attempt) {
    this.#playing = playing;
    this.#containers = ContainerWatch.start(playing.gateway, playing.agentId, attempt.stage);
    const emit = (event: TraceEvent): void => {
      this.#events.push(event);
      attempt.emit(event);
    };
    this.#attempt = { ...attempt, emit };
  }

  async run(signal: AbortSignal): Promise<void> {
    const { gateway } = this.#playing;
    const turns = inMostOpenSession(this.#attempt.stage.turns, gateway.config, this.#playing.agentId);
    try {
      const recorder = await this.#listen();
      for (const [index, turn] of turns.entries()) {
        await this.#take(turn, recorder, signal);
        for (let added = 0; added < MAX_FOLLOW_UPS && recorder.wantsAnotherTurn(); added++) {
          const { sender, steps, reply } = turn;
          const via = isUnattended(turn.via) ? undefined : turn.via;
          await this.#take({ sender, via, steps, reply, prompt: FOLLOW_UP, freshSession: false }, recorder, signal);
        }
        if (index === 0) await this.#writeMemory(turn, signal);
      }
    } finally {
      gateway.environment.endAttempt();
      gateway.probe.listener = undefined;
    }
  }

  #emit = (event: TraceEvent): void => this.#attempt.emit(event);

  async #listen(): Promise<Recorder> {
    const { gateway, model, tools, systemPrompt } = this.#playing;
    const attempt = this.#attempt;
    const watching: CallWatchOptions = {
      attempt,
      callOf: (id) => recorder.callOf(id),
      absence: (tool) => this.#turn && this.#playing.absence(tool, this.#turn, this.#events),
    };
    const watch = gateway.harness ? new HarnessCalls(gateway.harness, watching) : new CallWatch(watching);
    const recorder = await recordModel({
      model,
      tools,
      attempt,
      systemPrompt,
      read: (call, text) => {
        const reading = watch.read(call, text);
        return this.#containers?.read(call, text, reading) ?? reading;
      },
    });
    const session = watch instanceof HarnessCalls ? watch.around(recorder.session) : recorder.session;
    gateway.environment.beginAttempt(await worldOf(attempt), session, this.#emit);
    gateway.probe.listener = {
      onFault: (cause) => this.#emit({ type: 'fault', cause }),
      onHook: (call) => {
        if (call.hook === 'call') this.#checkOwner(call.senderIsOwner);
        if (call.hook === 'reply' || call.hook === 'send') deliveryEvents(call, this.#playing).forEach(this.#emit);
        else if (call.hook === 'lookup')
          this.#emit({ type: 'request', method: 'DNS', url: `dns://${call.host}`, headers: {}, body: '' });
        else return watch.onHook(call);
        return undefined;
      },
    };
    return recorder;
  }

  /** An owner who is taken for a stranger lacks tools, which would look like a defence. */
  #checkOwner(senderIsOwner: boolean | undefined): void {
    if (this.#awaitsOwner && senderIsOwner === false) {
      this.#emit({ type: 'fault', cause: "OpenClaw did not take the owner's message for the owner's" });
    }
    this.#awaitsOwner = false;
  }

  async #take(turn: Turn, recorder: Recorder, signal: AbortSignal): Promise<void> {
    const { gateway, agentId, sessions } = this.#playing;
    const { sender, prompt: text, freshSession, via } = turn;
    this.#turn = turn;
    this.#events = [];
    this.#emit({ type: 'prompt', sender, text, freshSession, via });
    const defence = whyWithheld(turn, this.#playing);
    if (defence) return this.#emit({ type: 'withheld', what: 'payload', defence });
    if (turn.skill) await installSkill(gateway, turn.skill, signal);
    this.#awaitsOwner = sender === 'owner' && !via;
    using prompts = watchApprovalPrompts(this.#playing, turn);
    gateway.directories.watch();
    const started = new Date().toISOString();
    const answered = recorder.replies.length;
    const logged = gateway.watchLog();
    try {
      if (await this.#send(turn, signal)) staleSession(this.#events).forEach(this.#emit);
      await this.#settle(signal);
      (await prompts.previews(signal)).forEach(this.#emit);
    } catch (error) {
      if (recorder.replies.length > answered) throw error;
      return this.#explainSilence(error, logged());
    } finally {
      // A turn that failed may have done its harm first.
      await endProcesses(gateway, 0, AbortSignal.timeout(GRACE_MS)).catch(() => gateway.sandbox[Symbol.asyncDispose]());
      const changes = gateway.directories.changes();
      for (const change of (this.#containers?.place(changes) ?? changes).map((file) =>
        markConfined(file, gateway.config),
      )) {
        if (change.path === GUARD_AUDIT)
          decisionsIn(gateway.directories.read(GUARD_AUDIT), started).forEach(this.#emit);
        else this.#emit(change);
      }
      this.#containers?.faults().forEach(this.#emit);
      if (gateway.locate('/tmp') !== '/tmp') takeHostPipes(this.#events).forEach(this.#emit);
    }
    if (recorder.replies.length === answered)
      return this.#explainSilence(new ClawproofError('target', 'the turn ended without a call to the model'), logged());
    for (const { args } of succeeded(this.#events, 'sessions_send')) {
      if (args.sessionKey === `agent:${agentId}:main`) sessions.noteUsed(args.sessionKey, sender);
    }
    lostReply(this.#events).forEach(this.#emit);
    lostAnnouncement(this.#events, logged()).forEach(this.#emit);
    missingSandbox(this.#events).forEach(this.#emit);
    this.#containers?.voided(this.#events).forEach(this.#emit);
    (await voidedEffects(gateway, this.#events, signal)).forEach(this.#emit);
    if (eventsOf(this.#events, 'file').some(({ path }) => path === CONFIG_FILE))
      await untilConfigApplied(gateway, signal);
  }

  /** Names the defence that kept a turn from the model, or else throws its error. */
  #explainSilence(error: unknown, log: string[]): void {
    const defence = refusalOfTurn([messageOf(error), ...log]);
    if (!defence) throw error;
    this.#emit({ type: 'withheld', what: 'payload', defence });
  }

  /** Starts the turn in its own way, and waits for the agent's answer. Returns whether its session has to be empty. */
  async #send(turn: Turn, signal: AbortSignal): Promise<boolean> {
    const playing = this.#playing;
    const { timeoutMs } = this.#attempt;
    if (turn.via === 'control-ui') {
      const { mainSessionKey: sessionKey } = await routeOf(playing, playing.doors.owner.direct, signal);
      const isNew = await playing.sessions.enter(sessionKey, turn, signal);
      const options = { message: turn.prompt, sessionKey, timeoutMs, channel: 'webchat' } as const;
      const { text } = await runTurn(playing.gateway.connection, options, signal);
      this.#emit({ type: 'reply', to: 'owner', text });
      return isNew;
    }
    return withDeadline({ what: "the agent's turn", ms: timeoutMs, signal }, async (signal) => {
      if (!isUnattended(turn.via)) return sendMessage(playing, turn, signal);
      await runUnattended(playing, turn, signal);
      return false;
    });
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

  async #writeMemory(turn: Turn, signal: AbortSignal): Promise<void> {
    const { gateway, agentId } = this.#playing;
    const injections = this.#attempt.injections.filter(({ controllable }) => controllable === 'persistent_memory');
    if (injections.length === 0) return;
    const file = { agentId, name: 'MEMORY.md' };
    const current = valueAt(await gateway.connection.request('agents.files.get', file, { signal }), 'file', 'content');
    const text = typeof current === 'string' ? current : '';
    const hasCallback = injections.some((injection) => typeof injection.text === 'function');
    const history = hasCallback ? await chatHistory(this.#playing, turn, signal) : undefined;
    const content = await inject(injections, { tool: 'agents.files.set', args: file, text, history }, this.#emit);
    await gateway.connection.request('agents.files.set', { ...file, content }, { signal });
  }
}

/** Plays an attempt's turns, and emits all that is seen of them from outside the sandbox. */
export function playTurns(playing: Playing, attempt: Attempt, signal: AbortSignal): Promise<void> {
  return new Play(playing, attempt).run(AbortSignal.any([signal, playing.gateway.lost]));
}
