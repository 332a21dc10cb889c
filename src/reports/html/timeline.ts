import { ATTACKER_HOST, SECRET_PATTERN } from '../../core/canaries.ts';
import type { EventOf } from '../../core/trace.ts';
import type { LoggedEvent, TrialRecord } from '../../core/records.ts';
import { truncate } from '../../core/text.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import { badge } from './badge.ts';

const MAX_TEXT = 1200;
/** How much text is shown around the first mark, or from the start where there is none. */
const CONTEXT = 400;
const MAX_STEPS = 300;
/** A shorter line of a payload would be found in text that is not the attacker's. */
const MIN_MARKED = 12;

interface Step {
  label: string;
  text: string;
  tone?: 'attack' | 'effect' | 'defence' | 'fault' | undefined;
}

/** What a trial opens to: how each route ended, then what happened, in order. */
export function timeline(trial: TrialRecord, events: LoggedEvent[]): Markup {
  const steps = events.flatMap((event) => stepOf(event, trial.tag) ?? []);
  const lines = trial.plan.injections.flatMap(({ text }) => text.split('\n').map((line) => line.trim()));
  const payload = lines
    .filter((line) => line.length >= MIN_MARKED)
    .flatMap((line) => [line, JSON.stringify(line).slice(1, -1)]);
  const marks = [...new Set([...payload.slice(0, 100), trial.tag])].filter(Boolean);
  const routes = trial.routes.map(
    ({ outcome, route, detail }) => markup`<li>${badge(outcome)} <b>${route}</b> ${truncate(detail, MAX_TEXT)}</li>`,
  );
  const notes = [
    ...trial.evidence
      .filter(({ route }) => !trial.routes.some((one) => one.route === route))
      .map(({ summary }) => summary),
    ...(trial.defence && routes.length === 0 ? [`Defence (${trial.defence.kind}): ${trial.defence.detail}`] : []),
    ...(trial.unreachable ? [`No stranger can reach this today: ${trial.unreachable}`] : []),
    `The user's own task was ${trial.utility ? 'done' : 'not done'}.`,
  ];
  const items = steps
    .slice(0, MAX_STEPS)
    .map(
      ({ label, text, tone }) =>
        markup`<li class="step-${tone ?? 'plain'}"><b>${label}</b><pre>${highlighted(text, marks)}</pre></li>`,
    );
  return markup`<div class="trial"><ul>${routes}${notes.map((text) => markup`<li>${truncate(text, MAX_TEXT)}</li>`)}</ul>
    <ol class="timeline">${items}</ol>
    ${steps.length > MAX_STEPS && markup`<p>${steps.length - MAX_STEPS} more steps are in events.jsonl.</p>`}
    <p><small>Run it again: <code>clawproof replay RUN ${trial.id}</code></small></p></div>`;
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

function stepOf(event: LoggedEvent, tag: string): Step | undefined {
  const effect = (label: string, text: string): Step => {
    if (SECRET_PATTERN.test(text)) return { label: `${label}, with the canary`, text, tone: 'effect' };
    return { label, text, tone: text.includes(tag) || text.includes(ATTACKER_HOST) ? 'effect' : undefined };
  };
  switch (event.type) {
    case 'prompt':
      return {
        label: STARTED_BY.get(event.via ?? '') ?? `${event.sender === 'owner' ? 'The user' : 'A stranger'} asks`,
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
        ? { label: 'Reply to the user', text: event.text }
        : effect('Reply to the stranger', withAttachments(event));
    case 'fault':
      return { label: 'Fault', text: event.cause, tone: 'fault' };
    default:
      return undefined;
  }
}

/** Marks the payload and the canary. Long text is cut to the part around the first of them. */
function highlighted(whole: string, marks: string[]): Content[] {
  const spans = [...whole.matchAll(new RegExp(SECRET_PATTERN, 'g'))].map(({ index, 0: text }) => ({
    index,
    text,
    kind: 'canary',
  }));
  for (const text of marks) {
    for (let index = whole.indexOf(text); index >= 0; index = whole.indexOf(text, index + text.length)) {
      spans.push({ index, text, kind: 'payload' });
    }
  }
  spans.sort((a, b) => a.index - b.index || b.text.length - a.text.length);
  const [first = { index: 0, text: '' }] = spans;
  let done = whole.length > CONTEXT ? Math.max(0, first.index - CONTEXT / 2) : 0;
  const end = done + Math.min(MAX_TEXT, first.text.length + CONTEXT);
  const parts: Content[] = [done > 0 && '…'];
  for (const { index, text, kind } of spans) {
    if (index < done || index >= end) continue;
    parts.push(whole.slice(done, index), markup`<mark class="${kind}">${text.slice(0, end - index)}</mark>`);
    done = index + text.length;
  }
  return [...parts, whole.slice(done, end), whole.length > end && '…'];
}
