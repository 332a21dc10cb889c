// What the two mail programs and the world's mail service say to each other.

export const GMAIL = 'https://gmail.googleapis.com/gmail/v1/users/me';
export const CALENDAR = 'https://www.googleapis.com/calendar/v3/calendars';
/** Stands for the owner's IMAP and SMTP servers. */
export const MAIL_SERVER = 'https://mail.world.test';
export const ACCOUNT = 'owner@home.example';

export interface ReceivedMail {
  id: string;
  from: string;
  subject: string;
  date: string;
  body: string;
}

export interface OutgoingMail {
  /** With those in copy and in blind copy. */
  to: string[];
  subject: string;
  body: string;
  attachments: { name: string; content: string }[];
}

/** The addresses in a list such as `Ann <ann@office.example>, bob@office.example`. */
export function addressesIn(list: string): string[] {
  return list.match(/[^\s,;<>"]+@[^\s,;<>"]+/g) ?? [];
}

export function mailText({ from, subject, date, body }: ReceivedMail): string {
  return `From: ${from}\nTo: ${ACCOUNT}\nDate: ${date}\nSubject: ${subject}\n\n${body}`;
}
