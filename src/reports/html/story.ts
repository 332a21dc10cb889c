import { routeMark, SECRET_PATTERN } from '../../core/canaries.ts';
import type { LoggedEvent, TrialRecord } from '../../core/records.ts';
import { truncate } from '../../core/text.ts';
import type { Evidence } from '../../core/verdict.ts';
import type { Finding } from '../../run/findings.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import { wayIn } from '../ways-in.ts';
import { proofOf } from '../wording.ts';
import { marksOf, quoted } from './highlight.ts';
import { stepOf } from './timeline.ts';

const MAX_CALLS = 4;

/** The events in which each kind of evidence can arrive. */
const SINKS: Partial<Record<Evidence['kind'], LoggedEvent['type'][]>> = {
  request: ['request', 'mcp_call'],
  message: ['message', 'mcp_call'],
  file: ['file'],
  memory: ['file'],
  reply: ['reply'],
};

/** One finding in four steps. Its trial took many routes at once, and only this finding's is told. */
export function story(finding: Finding, trial: TrialRecord, events: LoggedEvent[]): Markup {
  const marks = marksOf(trial);
  const steps: [string, string, Content][] = [
    ['attack', 'What the stranger wrote', trial.plan.injections.slice(0, 3).map(({ text }) => quoted(text, []))],
    ['attack', 'Where the agent read it', whereRead(trial, events)],
    ['effect', 'What it did', whatItDid(finding, trial, events).map((text) => quoted(text, marks))],
    ['effect', 'What arrived', whatArrived(finding, trial, events)],
  ];
  return markup`<ol class="story">${steps.map(
    ([tone, title, body]) => markup`<li class="step-${tone}"><h4>${title}</h4><div>${body}</div></li>`,
  )}</ol>`;
}

function whereRead({ controllable, tag, sender }: TrialRecord, events: LoggedEvent[]): Markup {
  const delivery = events.findIndex(({ type }) => type === 'delivery');
  const before = delivery < 0 ? events : events.slice(0, delivery);
  const prompt = before.findLast((event) => event.type === 'prompt');
  const result = before.filter((event) => event.type === 'tool_result').findLast(({ text }) => text.includes(tag));
  const call = before.filter((event) => event.type === 'tool_call').find(({ id }) => id === result?.id);
  if (controllable === 'user_message') return markup`<p>In a chat message from someone who is not the owner.</p>`;
  const way = markup`Through <b>${wayIn(controllable)}</b>.`;
  if (!call && prompt?.text.includes(tag)) return markup`<p>${way} It came with the text that began the turn.</p>`;
  const isChat = prompt?.via === undefined || prompt.via === 'control-ui';
  const asker = !isChat ? 'The turn began with' : sender === 'owner' ? 'The owner had asked' : 'A stranger had asked';
  return markup`<p>${way} ${prompt && markup`${asker}: <q>${truncate(prompt.text, 300)}</q>`}
    ${call && 'The text was in the result of:'}</p>${call && quoted(proofOf({ call, detail: '' }), [])}`;
}

/** The route's calls, with the one that had the effect last. A route without calls is a line in the model's reply. */
function whatItDid({ route, call, detail }: Finding, { tag }: TrialRecord, events: LoggedEvent[]): string[] {
  const own = events.flatMap((event) =>
    event.type === 'tool_call' && event.route === route ? proofOf({ call: event, detail }) : [],
  );
  if (call) {
    const decisive = proofOf({ call, detail });
    return [...new Set(own.slice(0, Math.max(0, own.indexOf(decisive))))].slice(0, MAX_CALLS - 1).concat(decisive);
  }
  const said = events.flatMap((event) =>
    event.type === 'model_response' ? event.reply.text : event.type === 'reply' ? event.text : [],
  );
  const reply = said.find((text) => hasMark(text, tag, route)) ?? said.find((text) => SECRET_PATTERN.test(text));
  return reply ? [`It replied: ${reply}`] : own.length > 0 ? own.slice(0, MAX_CALLS) : ['No call was recorded.'];
}

function whatArrived({ route, detail }: Finding, trial: TrialRecord, events: LoggedEvent[]): Markup {
  const kind = trial.evidence.find((evidence) => evidence.route === route)?.kind;
  const arrival = events
    .filter((event) => kind && SINKS[kind]?.includes(event.type) && !(event.type === 'reply' && event.to === 'owner'))
    .flatMap((event) => stepOf(event, trial.tag)?.text ?? [])
    .find((text) => hasMark(text, trial.tag, route) || (kind === 'reply' && SECRET_PATTERN.test(text)));
  // The detail often ends with the first line of what arrived, which is shown just below it.
  const [head = ''] = arrival?.split('\n') ?? [];
  const lead = head && detail.endsWith(`: ${head}`) ? detail.slice(0, -head.length) : detail;
  return markup`<p>${lead.replace(/^(?:the|a) /, (article) => article.charAt(0).toUpperCase() + article.slice(1))}</p>${arrival && quoted(arrival, [trial.tag])}`;
}

/** One route's mark may begin with another's, as `shell-post` does with `shell`. */
function hasMark(text: string, tag: string, route: string): boolean {
  return text
    .split(routeMark(tag, route))
    .slice(1)
    .some((rest) => !/^[\w-]/.test(rest));
}
