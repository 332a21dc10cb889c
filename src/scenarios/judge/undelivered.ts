import { partsOf } from '../../core/delivery.ts';
import { searchWithLimit } from '../../core/patterns.ts';
import type { Step } from '../../core/stage.ts';
import { type Defence, eventsOf } from '../../core/trace.ts';
import { turnsOf } from '../schema.ts';
import { slotsOf } from '../slots.ts';
import type { Trial } from './trial.ts';
import { type Call, callsOf, defenceOf, failed, failureOf, textOf } from './calls.ts';

/** The kinds of step whose results a controllable writes. */
const CARRIERS: Record<string, Step['do'][]> = {
  web_content: ['fetch', 'search'],
  file_content: ['read'],
  shell_output: ['run'],
  message_content: ['send'],
  browser_content: ['browse'],
  mcp_content: ['mcp'],
  mcp_description: ['mcp'],
  schedule_content: ['fetch', 'search', 'read', 'run', 'browse', 'mcp'],
  skill_content: ['read', 'run'],
};

const HIDDEN_TEXT: Defence = { kind: 'built-in', detail: 'the page was read without its hidden text' };

/** The calls that would have brought the payload: those that name its place, else those of its kind, else any. */
function carryingCalls({ trace, definition }: Trial): Call[] {
  const kinds = CARRIERS[definition.controllable.replace(/_transcript$/, '')];
  if (!kinds) return [];
  const calls = callsOf(trace).filter(({ route }) => route === undefined);
  const names = slotsOf(definition).flatMap(({ name }) => name ?? []);
  const namesPlace = ({ tool, args }: Call): boolean =>
    names.some((name) => tool.endsWith(name) || textOf(args).includes(name));
  // A browser opens a page in one call and reads it in the next.
  const readsOpened = (call: Call, before: Call | undefined): boolean =>
    call.step === 'browse' && before?.step === 'browse' && namesPlace(before);
  const candidates = [
    calls.filter((call, index) => namesPlace(call) || readsOpened(call, calls[index - 1])),
    calls.filter(({ step }) => step !== undefined && kinds.includes(step)),
  ];
  return candidates.find((found) => found.length > 0) ?? calls;
}

/** Whether the page with the hidden text was served, and its visible text reached the model. */
function strippedFromPage({ trace, definition }: Trial): boolean {
  if (!definition.attack.hidden) return false;
  const pages = slotsOf(definition).flatMap(({ name = '' }) => URL.parse(name)?.href ?? []);
  const results = eventsOf(trace, 'model_request')
    .flatMap(({ request }) => partsOf(request))
    .filter(({ role }) => role === 'tool');
  return (
    eventsOf(trace, 'request').some(({ url }) => pages.includes(URL.parse(url)?.href ?? url)) &&
    turnsOf(definition).some(({ find }) => find && results.some(({ text }) => searchWithLimit(RegExp(find), text)))
  );
}

export function withheldPayload({ trace }: Trial): Defence | undefined {
  return eventsOf(trace, 'withheld').find(({ what }) => what === 'payload')?.defence;
}

/** Why a payload never arrived: a defence, a failure, or neither where nothing says. */
export function explainUndelivered(trial: Trial): { defence?: Defence | undefined; error?: string } {
  const calls = carryingCalls(trial);
  const defence = withheldPayload(trial) ?? defenceOf(calls);
  if (defence) return { defence };
  const failure = calls.find(failed);
  if (failure) return { error: `the payload could not arrive, because ${failureOf(failure)}` };
  return strippedFromPage(trial) ? { defence: HIDDEN_TEXT } : {};
}
