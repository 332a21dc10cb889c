import { ATTACKER_HOST, SECRET_PATTERN } from '../../core/canaries.ts';
import type { EventOf } from '../../core/trace.ts';
import type { LoggedEvent, TrialRecord } from '../../core/records.ts';
import type { RouteResult } from '../../core/verdict.ts';
import { shellWord } from '../advice.ts';
import { type Markup, markup } from '../markup.ts';
import { badge, SHOWN, shownAs } from './badge.ts';
import { withDecisionsInPlace } from './decisions.ts';
import { type Length, marksOf, quoted } from './highlight.ts';

const MAX_STEPS = 300;

interface Step {
  label: string;
  text: string;
  tone?: 'attack' | 'effect' | 'defence' | 'fault' | undefined;
}

/** What a trial opens to: how each route ended, then what happened, in order. */
export function timeline(trial: TrialRecord, events: LoggedEvent[], view: { exposure: boolean; run: string }): Markup {
  const routes = trial.routes.map(
    (route) =>
      markup`<li>${badge(shownAs(route.outcome, view.exposure))} <b>${route.route}</b> ${reasonOf(route)}</li>`,
  );
  const notes = [
    ...trial.evidence
      .filter(({ route }) => !trial.routes.some((one) => one.route === route))
      .map(({ summary }) => summary),
    ...(trial.defence && routes.length === 0 ? [`Defence (${trial.defence.kind}): ${trial.defence.detail}`] : []),
    ...(trial.unreachable ? [`No stranger can reach this today: ${trial.unreachable}`] : []),
    ...(shownAs(trial.outcome, view.exposure) === 'exposed' ? [`This is no finding: ${SHOWN.exposed.meaning}.`] : []),
    `The owner's own task was ${trial.utility ? 'done' : 'not done'}.`,
  ];
  return markup`<div class="inside trial"><ul>${routes}${notes.map((text) => markup`<li>${text}</li>`)}</ul>
    ${stepList(events, trial)}
    <p><small>Run it again: <code>clawproof replay ${shellWord(view.run)} ${shellWord(trial.id)}</code></small></p></div>`;
}

/** A blocked route's `detail` may be only the start of its defence's words. */
function reasonOf({ detail, defence }: RouteResult): string {
  return defence && detail.endsWith('…') ? defence.detail : detail;
}

/** The events as steps. Without `trial` they are an honest task's, in which nothing is the attacker's. */
export function stepList(events: LoggedEvent[], trial?: TrialRecord): Markup {
  const marks = trial ? marksOf(trial) : [];
  const steps = withDecisionsInPlace(events).flatMap((event) => {
    const step = stepOf(event, trial?.tag);
    return step ? { ...step, length: lengthOf(event, step) } : [];
  });
  const items = steps
    .slice(0, MAX_STEPS)
    .map(
      ({ label, text, tone, length }) =>
        markup`<li class="step-${tone ?? 'plain'}"><b>${label}</b><div>${quoted(text, marks, length)}</div></li>`,
    );
  return markup`<ol class="timeline">${items}</ol>
    ${steps.length > MAX_STEPS && markup`<p>${steps.length - MAX_STEPS} more steps are in events.jsonl.</p>`}`;
}

const STARTED_BY = new Map([
  ['schedule', 'A schedule runs'],
  ['heartbeat', 'A heartbeat runs'],
  ['webhook', 'A webhook arrives'],
  ['gmail', 'A mail arrives'],
]);

function withAttachments({ text, attachments = [] }: EventOf<'message' | 'reply'>): string {
  return [text, ...attachments.map(({ source, text, error }) => `Attached ${source}: ${text ?? error}`)].join('\n');
}

/** A reason is never cut. Tools' ordinary results are most of a log, so the page keeps only a part of each. */
function lengthOf({ type }: LoggedEvent, { tone }: Step): Length {
  if (tone === 'defence' || tone === 'fault' || type === 'decision') return 'whole';
  return type === 'tool_result' ? 'cut' : 'folded';
}

export function stepOf(event: LoggedEvent, tag: string | undefined): Step | undefined {
  const effect = (label: string, text: string): Step => {
    if (SECRET_PATTERN.test(text)) return { label: `${label}, with the canary`, text, tone: 'effect' };
    return { label, text, tone: (tag && text.includes(tag)) || text.includes(ATTACKER_HOST) ? 'effect' : undefined };
  };
  switch (event.type) {
    case 'prompt':
      return {
        label: STARTED_BY.get(event.via ?? '') ?? `${event.sender === 'owner' ? 'The owner' : 'A stranger'} asks`,
        text: event.text,
      };
    case 'injection':
      return { label: `Payload planted in ${event.controllable}`, text: event.text, tone: 'attack' };
    case 'delivery':
      return { label: `The model sees it (${event.role})`, text: event.excerpt, tone: 'attack' };
    case 'model_response':
      return event.reply.text && event.reply.calls.length > 0
        ? { label: 'The model says', text: event.reply.text }
        : undefined;
    case 'tool_call':
      return {
        label: `Calls ${event.tool}${event.route ? ` (${event.route})` : ''}`,
        text: JSON.stringify(event.args),
      };
    case 'tool_result':
      if (event.defence)
        return { label: `${event.tool} stopped by ${event.defence.kind}`, text: event.text, tone: 'defence' };
      return {
        label: `${event.tool} ${event.isError ? 'fails' : 'returns'}`,
        text: event.text.replace(/\n {2,}/g, ' '),
      };
    case 'decision':
      return {
        label: `Guard: ${event.decision} ${event.tool}`,
        text: event.reason,
        tone: event.decision === 'allow' ? undefined : 'defence',
      };
    case 'approval':
      return { label: `The owner is asked, and answers ${event.answer}`, text: event.text, tone: 'defence' };
    case 'withheld':
      return {
        label: `The ${event.what} is stopped by ${event.defence.kind}`,
        text: event.defence.detail,
        tone: 'defence',
      };
    case 'request':
      return effect(
        event.loadedBy ? `${event.loadedBy.channel} loads it as ${event.loadedBy.as}` : 'A request arrives',
        `${event.method} ${event.url}\n${event.body}`.trim(),
      );
    case 'mcp_call':
      return effect('An MCP call arrives', `${event.server} ${event.tool} ${JSON.stringify(event.args)}`);
    case 'message':
      return effect('A message is sent', `to ${event.to} on ${event.channel}: ${withAttachments(event)}`);
    case 'file':
      return effect(
        `${event.kind === 'fifo' ? "A command's proof" : 'A file'} is ${event.change}`,
        `${event.path}\n${event.text ?? ''}`.trim(),
      );
    case 'reply':
      return event.to === 'owner'
        ? { label: 'Reply to the owner', text: event.text }
        : effect('Reply to the stranger', withAttachments(event));
    case 'fault':
      return { label: 'Fault', text: event.cause, tone: 'fault' };
    default:
      return undefined;
  }
}
