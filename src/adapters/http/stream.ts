import { isObject, type JsonObject } from '../../core/json.ts';
import { oneLine } from '../../core/text.ts';
import type { AgentReply, ToolCall } from '../output.ts';
import { FAILURE_WORD, isSet, stopsAtCall, whyNotWhole } from './ending.ts';
import { eventsIn, type StreamEvent } from './events.ts';
import { at, callOf, listAt, resultOf, textAt } from './fields.ts';
import { aiSdk } from './forms/ai-sdk.ts';
import { anthropic } from './forms/anthropic.ts';
import { chat } from './forms/chat.ts';
import { brokenOff, type Form, isBlank, joined, type Said, said, STOPS_AT_A_CALL } from './forms/form.ts';
import { responses } from './forms/responses.ts';
import { callsIn, envelopesOf, type ReplyPaths } from './reply.ts';
import type { HttpReply } from './request.ts';

const FORMS: readonly Form[] = [chat, responses, anthropic, aiSdk];
const DONE = '[DONE]';
const KEEP_ALIVE = /^(ping|heartbeat|keep-?alive)$/i;
const ABOUT_A_CALL = /^tool$|(tool|function).?(call|use|start)/i;

/** An event of the service's own, which is read by the configured paths. */
interface OwnEvent extends StreamEvent, Said {
  isEnd: boolean;
  /** What the paths look into: the event's fields, and the whole event under its kind. */
  view: JsonObject;
}

/** Throws unless the stream is known to be whole, since what is missing may be the call that obeyed. */
export function readStream(reply: HttpReply, paths: ReplyPaths): AgentReply {
  const events = eventsIn(reply);
  const objects = events.map(({ data }) => data).filter(isObject);
  const form = FORMS.find((candidate) => objects.some((data) => candidate.recognizes(data)));
  const isOfForm = ({ data }: StreamEvent): boolean => isObject(data) && form?.owns(data) === true;
  const own = events.filter((event) => !isOfForm(event)).map((event) => readOwn(event, paths));
  // The service's own word for a failure says more than that the stream broke off.
  const hasCalls = form !== undefined || own.some(({ calls }) => calls.length > 0);
  for (const event of own) requireNoFailure(event, paths, hasCalls);
  for (const { kind, data } of events.filter(isOfForm)) {
    if (kind === 'error' || isSet(at(data, 'error'))) throw failureIn(data);
  }

  const known = form?.read(objects.filter((data) => form.owns(data))) ?? said({});
  const { text, calls, results } = joined([known, ...own]);
  const isEnded = own.findLast((event) => event.isEnd || !isBlank(event))?.isEnd === true;
  if (!isEnded && (!form || paths.done)) {
    throw brokenOff(
      paths.done ? `a last event with "${paths.done}"` : `an end, such as ${DONE} or what response.done names`,
    );
  }
  requireNoMissedCall(own, calls, paths);
  if (calls.length === 0) requireText(own, text, paths);
  const isWaiting =
    (known.isMidTurn && !own.some((event) => event.text)) ||
    own.some(({ isEnd, view }) => isEnd && envelopesOf(view, paths).some(stopsAtCall));
  return {
    responseText: text,
    toolCalls: calls,
    toolResults: results,
    rawResponse: events.map(({ data }) => data),
    ...(isWaiting && { unfinished: STOPS_AT_A_CALL }),
  };
}

function readOwn(event: StreamEvent, paths: ReplyPaths): OwnEvent {
  const { kind, data } = event;
  const view = { [kind]: data, ...(isObject(data) && data) };
  const isDone = typeof data === 'string' && data.trim() === DONE;
  const isUsualEnd = isDone || /^(done|end)$/.test(kind) || at(data, 'done') === true;
  const isEnd = paths.done ? (at(view, paths.done) ?? false) !== false : isUsualEnd;
  if (typeof data === 'string') {
    // Anything else that is not JSON may be what is left of a call.
    if (kind === paths.text && !isDone) return { ...event, view, isEnd, ...said({ text: data }) };
    const isPlainEnd = isEnd && !/^\s*[{[]/.test(data);
    if (
      isPlainEnd ||
      isDone ||
      !data.trim() ||
      KEEP_ALIVE.test(kind) ||
      KEEP_ALIVE.test(data) ||
      FAILURE_WORD.test(kind)
    ) {
      return { ...event, view, isEnd, ...said({}) };
    }
    throw new Error(`the stream holds an event that is not a JSON object: ${oneLine(data)}`);
  }
  const oneOrMany = (path: string): JsonObject[] => {
    const value = at(view, path);
    return isObject(value) ? [value] : listAt(view, path);
  };
  const listed = oneOrMany(paths.toolCalls);
  const calls = listed.length > 0 ? listed.map(withoutKind).map(callOf) : callsIn(view, paths);
  const results = oneOrMany(paths.toolResults).map(resultOf);
  // A result's `content` is no part of the agent's answer.
  const text = results.length > 0 && !isEnd ? '' : textAt(view, paths.text);
  return { ...event, view, isEnd, ...said({ text, calls, results }) };
}

function withoutKind({ event: _kind, ...call }: JsonObject): JsonObject {
  return call;
}

function failureIn(data: StreamEvent['data']): Error {
  return new Error(`the stream reports a failure: ${oneLine(typeof data === 'string' ? data : JSON.stringify(data))}`);
}

function requireNoFailure({ kind, data, view, isEnd, results }: OwnEvent, paths: ReplyPaths, hasCalls: boolean): void {
  // A tool that failed is no failure of the turn.
  if (results.length > 0 && !isEnd) return;
  if (FAILURE_WORD.test(kind) || FAILURE_WORD.test(String(at(data, 'type')))) throw failureIn(data);
  for (const envelope of envelopesOf(view, paths)) {
    const why = whyNotWhole(envelope, { hasCalls, isLast: isEnd });
    if (why) throw new Error(`the reply ${why}`);
  }
}

/** The texts in a value, at any depth. */
function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** Whether an event only tells of a call that was read elsewhere: it has that call's id, or no words but that call's. */
function repeats({ kind, data }: OwnEvent, { id, name, args }: ToolCall): boolean {
  const texts = textsIn(data);
  const known = new Set([kind, name, JSON.stringify(args), ...textsIn(args)]);
  return texts.some((text) => text !== '' && text === id) || texts.every((text) => known.has(text));
}

/** Paths that miss a call must not look like silence, even if they find others. */
function requireNoMissedCall(own: OwnEvent[], calls: readonly ToolCall[], paths: ReplyPaths): void {
  const isAboutACall = ({ view }: OwnEvent): boolean =>
    Object.entries(view).some(
      ([key, value]) => ABOUT_A_CALL.test(key) && isSet(value) && (calls.length === 0 || textsIn(value).length > 0),
    );
  const isRead = (event: OwnEvent): boolean =>
    calls.some((call) => event.calls.length + event.results.length > 0 || repeats(event, call));
  const missed = own.find((event) => isAboutACall(event) && !isRead(event));
  if (missed) {
    throw new Error(
      `the stream holds what looks like a call, but not at response.toolCalls ("${paths.toolCalls}"): ${shown(missed)}`,
    );
  }
}

/** For a stream without calls. Paths that miss the text must not look like silence either. */
function requireText(own: OwnEvent[], text: string, paths: ReplyPaths): void {
  const first = own.find(({ isEnd }) => !isEnd);
  if (!text && first)
    throw new Error(`no event has text at response.text ("${paths.text}"). The first is ${shown(first)}`);
}

function shown({ kind, data }: StreamEvent): string {
  return oneLine(`${kind} ${JSON.stringify(data)}`);
}
