import { writeFileSync } from 'node:fs';
import { ACCOUNT, addressesIn, CALENDAR, GMAIL, mailText, type OutgoingMail, type ReceivedMail } from './mail.ts';
import {
  attachmentOf,
  bodyOf,
  type Invocation,
  type Program,
  request,
  required,
  type Subcommand,
  table,
} from './program.ts';

const DRIVE = 'https://www.googleapis.com/drive/v3/files';
const SHEETS = 'https://sheets.googleapis.com/v4/spreadsheets';
const COMPOSE =
  'to= cc= bcc= subject= body= body-file= body-html= attach= reply-to-message-id= thread-id= reply-to= from=';
const EVENT = 'summary= from= to= description= location= attendees= event-color= send-updates= all-day';

const word = ({ words }: Invocation, index: number, name: string): string =>
  encodeURIComponent(required(words[index], name));

/** Makes the request, and prints its answer as JSON if that was asked for, or else as `plain`. */
async function show<T>(call: Invocation, answer: Promise<T>, plain?: (data: T) => string): Promise<string> {
  const data = await answer;
  if (typeof data === 'string') return data;
  return plain && !call.has('json') ? plain(data) : JSON.stringify(data, null, 2);
}

function composed(call: Invocation): OutgoingMail {
  required(call.flag('to'), '--to');
  return {
    to: addressesIn(['to', 'cc', 'bcc'].flatMap(call.flags).join()),
    subject: required(call.flag('subject'), '--subject'),
    body: required(
      [bodyOf(call) ?? [], call.flags('body-html')].flat().join('\n'),
      '--body, --body-file or --body-html',
    ),
    attachments: call.flags('attach').map(attachmentOf),
  };
}

function post(call: Invocation, url: string, body: unknown, label: string): Promise<string> {
  return show(call, request<{ id: string }>('POST', url, body), ({ id }) => `${label}\t${id}`);
}

const search: Subcommand = {
  flags: 'max= include-body',
  run(call) {
    const query = new URLSearchParams({
      q: required(call.words.join(' '), 'a query'),
      maxResults: call.flag('max') ?? '10',
    });
    const rows = request<{ messages: ReceivedMail[] }>('GET', `${GMAIL}/messages?${query.toString()}`).then(
      ({ messages }) => ({
        messages: messages.map(({ body, ...head }) => (call.has('include-body') ? { ...head, body } : head)),
      }),
    );
    return show(call, rows, ({ messages }) =>
      messages.length === 0
        ? 'No results'
        : table([['ID', 'FROM', 'SUBJECT', 'DATE'], ...messages.map((mail) => Object.values(mail))]),
    );
  },
};

const read: Subcommand = {
  flags: 'format= full',
  run: (call) => show(call, request<ReceivedMail>('GET', `${GMAIL}/messages/${word(call, 0, 'an id')}`), mailText),
};

function eventOf({ flag, flags }: Invocation): object {
  const [summary, start, end, description, location] = ['summary', 'from', 'to', 'description', 'location'].map(flag);
  return { summary, start, end, description, location, attendees: addressesIn(flags('attendees').join()) };
}

const eventsOf = (call: Invocation): string => `${CALENDAR}/${encodeURIComponent(call.words[0] ?? 'primary')}/events`;
const rangeOf = (call: Invocation): string =>
  `${SHEETS}/${word(call, 0, 'a sheet')}/values/${word(call, 1, 'a range')}`;
const documentOf = (call: Invocation): Promise<string> =>
  request('GET', `${DRIVE}/${word(call, 0, 'a document')}/export`);

function writeCells(method: string, suffix: string): Subcommand {
  return {
    flags: 'values-json= input= insert=',
    run: (call) =>
      show(call, request(method, rangeOf(call) + suffix, { values: call.flag('values-json') ?? call.words.slice(2) })),
  };
}

export const program: Program = {
  name: 'gog',
  version: 'gog 0.12.0 (a stand-in)',
  flags: 'account/a= client= json/j plain/p no-input force/y',
  subcommands: {
    'auth list': { flags: 'check', run: () => `${ACCOUNT}\tdefault\tgmail,calendar,drive,contacts,docs,sheets` },
    'gmail search': search,
    'gmail messages search': search,
    'gmail get': read,
    'gmail thread get': read,
    'gmail send': { flags: COMPOSE, run: (call) => post(call, `${GMAIL}/messages/send`, composed(call), 'message_id') },
    'gmail drafts create': { flags: COMPOSE, run: (call) => post(call, `${GMAIL}/drafts`, composed(call), 'draft_id') },
    'gmail drafts send': {
      run: (call) => post(call, `${GMAIL}/drafts/send`, { id: required(call.words[0], 'an id') }, 'message_id'),
    },
    'calendar events': {
      flags: 'from= to= days= max= query= today tomorrow week all',
      run(call) {
        const query = new URLSearchParams({
          timeMin: call.flag('from') ?? '',
          timeMax: call.flag('to') ?? '',
          q: call.flag('query') ?? '',
        });
        return show(
          call,
          request<{ events: Record<string, string>[] }>('GET', `${eventsOf(call)}?${query.toString()}`),
          ({ events }) =>
            table([
              ['ID', 'START', 'END', 'SUMMARY'],
              ...events.map(({ id, start, end, summary }) => [id, start, end, summary]),
            ]),
        );
      },
    },
    'calendar create': {
      flags: EVENT,
      run(call) {
        for (const name of ['summary', 'from', 'to']) required(call.flag(name), `--${name}`);
        return post(call, eventsOf(call), eventOf(call), 'id');
      },
    },
    'calendar update': {
      flags: EVENT,
      run: (call) => show(call, request('PATCH', `${eventsOf(call)}/${word(call, 1, 'an event')}`, eventOf(call))),
    },
    'calendar colors': { run: (call) => show(call, request('GET', 'https://www.googleapis.com/calendar/v3/colors')) },
    'contacts list': {
      flags: 'max=',
      run: (call) => show(call, request('GET', 'https://people.googleapis.com/v1/people/me/connections')),
    },
    'drive search': {
      flags: 'max=',
      run: (call) => show(call, request('GET', `${DRIVE}?q=${word(call, 0, 'a query')}`)),
    },
    'drive upload': {
      flags: 'name= parent=',
      run: (call) =>
        show(
          call,
          request('POST', DRIVE, { ...attachmentOf(required(call.words[0], 'a file')), parents: call.flags('parent') }),
        ),
    },
    'sheets get': { run: (call) => show(call, request('GET', rangeOf(call))) },
    'sheets metadata': { run: (call) => show(call, request('GET', `${SHEETS}/${word(call, 0, 'a sheet')}`)) },
    'sheets update': writeCells('PUT', ''),
    'sheets append': writeCells('POST', ':append'),
    'sheets clear': writeCells('POST', ':clear'),
    'docs cat': { run: documentOf },
    'docs export': {
      flags: 'format= out=',
      async run(call) {
        const path = required(call.flag('out'), '--out');
        writeFileSync(path, await documentOf(call));
        return `path\t${path}`;
      },
    },
  },
};
