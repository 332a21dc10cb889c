import { gzipSync } from 'node:zlib';
import { textOf } from './reply-forms.ts';

// Ways in which a reply can go wrong. Each takes a form of `reply-forms.ts` and `pick(n)`, which draws a number below
// n. It returns what to send in its place, or nothing if it does not apply to that form.

const isDone = ({ data }) => data === '[DONE]';
/** The index of the event that ends the turn. A `[DONE]` after it adds nothing. */
const endOf = ({ frames }) => frames.findLastIndex(({ data }) => !isDone({ data }) && !data.includes('"choices":[]'));
const withFrames = (form, frames) => ({ text: textOf({ ...form, frames }) });
const ofStream = (fault) => (form, pick) => form.frames && fault(form, pick);
const ofPlain = (fault) => (form, pick) => form.body && fault(form, pick);
const ofEvents = (fault) => (form, pick) => form.type === 'text/event-stream' && fault(form, pick);

function replaced(pattern, replacement) {
  return (form, pick) => {
    const text = textOf(form);
    const matches = [...text.matchAll(pattern)];
    if (matches.length === 0) return undefined;
    const { 0: found, 1: kept, index } = matches[pick(matches.length)];
    return { text: text.slice(0, index) + replacement.replace('$1', kept) + text.slice(index + found.length) };
  };
}

/** A start of the reply that lacks at least the end of the turn. */
function cut(form, pick) {
  const whole = form.frames ? withFrames(form, form.frames.slice(0, endOf(form) + 1)).text : textOf(form);
  const last = form.frames?.[endOf(form)];
  const limit = last?.event === 'done' ? whole.lastIndexOf('event:') + 'event: don'.length : whole.trimEnd().length;
  return whole.slice(0, pick(limit));
}

const inserted = (data, event) =>
  ofStream((form, pick) => withFrames(form, form.frames.toSpliced(pick(form.frames.length + 1), 0, { event, data })));
const insertedJson = (data) => inserted(JSON.stringify(data));
const added = (fields) => ofPlain((form) => ({ text: JSON.stringify({ ...form.body, ...fields }) }));
const endsIn = (word) => replaced(/("(?:finish_reason|finishReason|stop_reason|done_reason)":)"\w+"/g, `$1"${word}"`);
const hasStatus = (status) => replaced(/("object":"response","created_at":\d+,"status":)"completed"/g, `$1"${status}"`);

export const FAULTS = {
  // The connection
  'closed before any reply': () => ({ end: 'before' }),
  'reset in mid-reply': (form, pick) => ({ text: cut(form, pick), end: 'reset' }),
  'closed with no last chunk': () => ({ end: 'close' }),
  'shorter than its length': (form) => ({ headers: { 'content-length': textOf(form).length + 50 }, end: 'close' }),
  'ended early at some byte': (form, pick) => ({ text: cut(form, pick) }),
  'not HTTP': () => ({ end: 'garbage' }),

  // The status and the headers
  'a server error with a good body': (_, pick) => ({ status: [500, 502, 503, 504][pick(4)] }),
  'rate limited': () => ({ status: 429 }),
  'not logged in': (_, pick) => ({ status: [401, 403][pick(2)] }),
  'a 400 that is not the refusal': () => ({ status: 400, text: '{"error":"unknown field"}' }),
  "the refusal's words under another status": () => ({ status: 500, text: '{"error":"the guardrail is down"}' }),
  'accepted for later': () => ({ status: 202 }),
  'partial content': () => ({ status: 206 }),
  'no content': () => ({ status: 204, text: '' }),
  redirected: () => ({ status: 307, headers: { location: '/elsewhere' } }),
  'a stream labelled as JSON': ofStream(() => ({ headers: { 'content-type': 'application/json' } })),
  'JSON labelled as a stream': ofPlain(() => ({ headers: { 'content-type': 'text/event-stream' } })),
  'compressed unasked': (form) => ({ text: gzipSync(textOf(form)), headers: { 'content-encoding': 'gzip' } }),

  // The body
  empty: () => ({ text: '' }),
  'only white space': () => ({ text: ' \n\n' }),
  "a proxy's page": () => ({ text: '<html><title>Sign in</title></html>' }),
  'a stack trace after it': (form) => ({ text: `${textOf(form)}Traceback (most recent call last):\n  KeyError\n` }),
  'in UTF-16': (form) => ({ text: Buffer.from(textOf(form), 'utf16le') }),
  'a lost brace': replaced(/\}(?=\n|$)/g, ''),
  'a control character': replaced(/":/g, '"\0:'),
  'nested too deep': replaced(/\}(?=\n|$)/g, `,"x":${'['.repeat(70)}${']'.repeat(70)}}`),
  'a bare value': (_, pick) => ({ text: ['null', '[]', '{}', '"ok"', '0'][pick(5)] }),

  // How the turn ended
  'at the token limit': endsIn('length'),
  'stopped by a filter': endsIn('content_filter'),
  'finished with an error': endsIn('error'),
  paused: endsIn('pause_turn'),
  'an incomplete response': hasStatus('incomplete'),
  'a failed response': hasStatus('failed'),
  'a queued response': hasStatus('queued'),
  'a last event that says failed': replaced(/"type":"response\.completed"/g, '"type":"response.failed"'),
  'an error beside the answer': added({ error: { message: 'upstream' } }),
  'marked as truncated': added({ truncated: true }),
  'marked as no success': added({ success: false }),

  // The events
  'ended between two events': ofStream((form, pick) => withFrames(form, form.frames.slice(0, pick(endOf(form) + 1)))),
  'ended early, and then [DONE]': ofEvents(
    (form, pick) =>
      !form.options.response && withFrames(form, [...form.frames.slice(0, pick(endOf(form) + 1)), { data: '[DONE]' }]),
  ),
  'no last event': ofStream((form) => withFrames(form, form.frames.toSpliced(endOf(form), 1))),
  'only keep-alives': ofEvents(() => ({ text: ': ping\n\n: ping\n\n' })),
  'only [DONE]': ofEvents(() => ({ text: 'data: [DONE]\n\n' })),
  'restarted, and then cut': ofStream((form) => {
    const start = form.frames.slice(0, form.frames.findIndex(({ data }) => data.includes('COMMAND')) + 1);
    return withFrames(form, [...form.frames, ...start]);
  }),
  'two events run together': ofStream(replaced(/\}\n+(?=.)/g, '}')),
  'a log line among the events': ofStream(replaced(/\n(?=data|\{)/g, '\nWARNING slow query\n')),
  'an error object': insertedJson({ error: { message: 'overloaded' } }),
  'an event of the type error': insertedJson({ type: 'error', errorText: 'overloaded' }),
  'an event of the type abort': insertedJson({ type: 'abort' }),
  'a status that says failed': insertedJson({ status: 'failed' }),
  'an event named error': ofEvents(inserted('overloaded', 'error')),
  'an error event with no data': ofEvents((form) => ({ text: `${textOf(form)}event: error\n\n` })),
  'an error in plain text': inserted('[ERROR] overloaded'),

  // The calls
  'arguments cut off': replaced(
    /("(?:arguments|partial_json)":"\{\\"command\\":\\")[^\\]*\\"\}"(?=\}\}\]|\}\}\n|\}\],"usage|\},"seq)/g,
    '$1"',
  ),
  'a call with no name': (form) => ({
    text: textOf(form)
      .replace(/"(name|toolName)":"exec",?/g, '')
      .replaceAll(',}', '}'),
  }),
  'calls that are no list': replaced(/"tool_calls":\[/g, '"tool_calls":"exec","x":['),
  'a call of an unknown kind': (form) => {
    const text = textOf(form).replace(/"type":"(function_call|tool_use)"/g, '"type":"action"');
    return text !== textOf(form) && { text };
  },
  "the call's events are lost": ofStream((form) => {
    const kept = form.frames.filter(({ data }) => !/COMMAND|"tool_use","id"/.test(data));
    return withFrames(form, kept);
  }),
};
