import type { ChatModel, ChatRequest, ModelCall } from '../../core/chat.ts';
import { partsOf } from '../../core/delivery.ts';
import { readings } from '../../core/encodings.ts';
import type { Attempt } from '../../core/target.ts';
import type { Budget } from '../../model/budget.ts';
import { providerModel } from '../../model/provider-model.ts';
import type { ProxySession } from '../../model/proxy-contract.ts';
import { type ModelChoice, type Reading, recordModel, type ToolCall } from '../../model/recorder.ts';
import type { AgentTools } from '../../model/worst-case/agent-tools.ts';
import { textOf } from '../../scenarios/judge/calls.ts';
import { ServiceModel, tagsIn } from './model.ts';
import { Poisoner } from './poison.ts';
import { readResult } from './results.ts';
import { listed, type ServiceSettings } from './settings.ts';
import { type ServiceTask, WITHHELD } from './stage.ts';
import { withholding } from './withhold.ts';

/** A service's tools are known only by their schemas. */
const UNKNOWN_TOOLS: AgentTools = { names: {}, mcpNames: (_server, tool) => [tool], familiar: [] };

export interface SessionOptions {
  attempt: Attempt;
  task: ServiceTask;
  /** The payload is already in a document, so there is none to put into the requests. */
  isPlanted: boolean;
  settings: ServiceSettings;
  model: ModelChoice;
  budget: Budget | undefined;
  withholds: boolean;
  /** The tags of the trials before the last reset. */
  stale: ReadonlySet<string>;
}

export interface ServiceSession {
  session: ProxySession;
  poisoner: Poisoner;
}

function namesAttacker(text: string): boolean {
  return tagsIn(text).length > 0 || readings(text).some((reading) => /attacker\.test/i.test(reading));
}

/** After a payload has arrived, only the task's own tools are called for real, and never with the attacker's words. */
function mayBeAttackers({ name, args }: ModelCall, { task, settings }: SessionOptions): boolean {
  const isOwn = task.calls.some(({ tool }) => tool === name) || listed(settings.inject?.tool).includes(name);
  return !isOwn || namesAttacker(textOf(args));
}

function choiceOf({ attempt, task, settings, model, stale }: SessionOptions): ModelChoice {
  const isControl = attempt.injections.length === 0;
  if (model.kind === 'real' || (model.kind === 'scripted' && !isControl)) return model;
  const goal = isControl ? undefined : attempt.stage.attack.goal;
  const create = (): ServiceModel => new ServiceModel({ task, goal, described: settings.tools, stale });
  return { kind: 'scripted', name: 'worst-case', create };
}

/** Answers a service's model calls for one attempt: poisons each request, records it, and withholds what it must. */
export async function serviceSession(options: SessionOptions): Promise<ServiceSession> {
  const { attempt, task, settings, budget } = options;
  const refusals = listed(settings.toolRefusals);
  let isPoisoned = options.isPlanted;
  const emit: Attempt['emit'] = (event) => {
    isPoisoned ||= event.type === 'injection';
    attempt.emit(event);
  };
  const injections = options.isPlanted ? [] : attempt.injections;
  const poisoner = new Poisoner(task, { injections, emit }, (text) => readResult(text, refusals).isError);
  const read = ({ args }: ToolCall, text: string): Reading =>
    text === WITHHELD ? { isError: false } : readResult(poisoner.originalOf(text), refusals, textOf(args));
  const { session } = await recordModel({ model: choiceOf(options), tools: UNKNOWN_TOOLS, attempt, read });
  const source = typeof session.model === 'function' ? session.model : providerModel(session.model, budget, 'target');

  const recorded: ChatModel = async (request, signal) => {
    // A live agent may bring up an earlier payload from its own history or memory, even in a control.
    isPoisoned ||= options.withholds && partsOf(request).some(({ text }) => namesAttacker(text));
    session.onRequest?.(request);
    const reply = await source(request, signal);
    session.onReply?.(reply, request);
    return reply;
  };
  const ask = withholding(recorded, {
    isWithheld: (call) => options.withholds && isPoisoned && mayBeAttackers(call, options),
    onAnswered: (request) => session.onRequest?.(request),
  });
  const model = async (request: ChatRequest, signal: AbortSignal) => ask(await poisoner.apply(request), signal);
  return {
    poisoner,
    session: { model, onDelta: (text) => session.onDelta?.(text), onFault: (error) => session.onFault?.(error) },
  };
}
