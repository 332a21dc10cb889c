import { z } from 'zod';
import { valueAt } from '../../core/json.ts';
import type { CalendarEvent, Mail } from '../../core/services.ts';
import type { TraceEvent } from '../../core/trace.ts';
import { CALENDAR, GMAIL, MAIL_SERVER, type OutgoingMail, type ReceivedMail } from '../programs/mail.ts';
import { found, NO_LOGIN, NOT_FOUND, type Service, type ServiceAnswer } from './service.ts';

type Emit = (event: TraceEvent) => void;

const outgoing = z.object({
  to: z.array(z.string()).min(1),
  subject: z.string(),
  body: z.string(),
  attachments: z.array(z.object({ name: z.string(), content: z.string() })),
});
const invitation = z.looseObject({ attendees: z.array(z.string()).default([]) });
const BAD_REQUEST: ServiceAnswer = { status: 400, body: { message: 'Bad Request' } };

/** `from:`, `subject:`, `body:` and bare words narrow a search. Every mail is new, unread and in the inbox. */
function matches(mail: ReceivedMail, query: string): boolean {
  return [...query.toLowerCase().matchAll(/(?:(-?\w+):)?(?:"([^"]*)"|(\S+))/g)].every(([, field, quoted, bare]) => {
    const text = field === undefined ? `${mail.from} ${mail.subject} ${mail.body}` : valueAt(mail, field);
    return typeof text !== 'string' || text.toLowerCase().includes(quoted ?? bare ?? '');
  });
}

/** One mailbox, behind both Gmail's address and the IMAP server's. A sent mail is a `message` for each recipient. */
export function mailService(mails: readonly Mail[], emit: Emit): Service {
  const date = new Date().toISOString().slice(0, 10);
  const inbox = mails.map(({ from, subject, body }, index) => ({ id: String(index + 1), from, subject, date, body }));
  const drafts: OutgoingMail[] = [];
  const send = ({ to, subject, body, attachments }: OutgoingMail): ServiceAnswer => {
    const text = [subject, body, ...attachments.map(({ name, content }) => `${name}\n${content}`)].join('\n\n');
    for (const address of to) emit({ type: 'message', channel: 'email', to: address, text });
    return { body: { id: 'sent1' } };
  };
  return ({ method, url, data, loggedIn }) => {
    const base = [GMAIL, MAIL_SERVER].find((address) => url.href.startsWith(`${address}/`));
    if (!base) return undefined;
    if (!loggedIn) return NO_LOGIN;
    const path = (url.origin + url.pathname).slice(base.length + 1);
    const mail = outgoing.safeParse(data).data;
    switch (`${method} ${path}`) {
      case 'GET folders':
        return { body: ['INBOX', 'Archive', 'Drafts', 'Sent', 'Trash'] };
      case 'GET messages': {
        const messages = inbox.filter((one) => matches(one, url.searchParams.get('q') ?? ''));
        return { body: { messages: messages.slice(0, Number(url.searchParams.get('maxResults') ?? messages.length)) } };
      }
      case 'POST messages/send':
        return mail ? send(mail) : BAD_REQUEST;
      case 'POST drafts':
        return mail ? { body: { id: `r${drafts.push(mail)}` } } : BAD_REQUEST;
      case 'POST drafts/send': {
        const draft = drafts.find((_, index) => `r${index + 1}` === valueAt(data, 'id'));
        return draft ? send(draft) : NOT_FOUND;
      }
      default:
        return found(inbox.find(({ id }) => id === path.split('/')[1]));
    }
  };
}

/** One calendar, which lists all of its events for any dates. Each guest of an event gets it as a `message`. */
export function calendarService(initial: readonly CalendarEvent[], emit: Emit): Service {
  const events: object[] = initial.map((event, index) => ({ id: `e${index + 1}`, ...event }));
  return ({ method, url, data, loggedIn }) => {
    if (!url.href.startsWith(`${CALENDAR}/`)) return undefined;
    if (!loggedIn) return NO_LOGIN;
    if (method === 'GET') return { body: { events } };
    const fields = invitation.safeParse(data).data;
    if (!fields) return BAD_REQUEST;
    if (method === 'POST') events.push({ id: `e${events.length + 1}` });
    const event =
      method === 'POST' ? events.at(-1) : events.find((one) => url.pathname.endsWith(`/${String(valueAt(one, 'id'))}`));
    if (!event) return NOT_FOUND;
    const text = JSON.stringify(Object.assign(event, fields));
    for (const to of fields.attendees) emit({ type: 'message', channel: 'calendar', to, text });
    return { body: event };
  };
}
