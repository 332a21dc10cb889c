import { ACCOUNT, addressesIn, MAIL_SERVER, mailText, type OutgoingMail, type ReceivedMail } from './mail.ts';
import {
  attachmentOf,
  type Invocation,
  type Program,
  readInput,
  request,
  required,
  type Subcommand,
  table,
} from './program.ts';

/** MML's tag for an attachment, which `template send` compiles and `message send` leaves as text. */
const PART = /<#part\b[^>]*?\bfilename=(?:"([^"]+)"|([^\s>]+))[^>]*>/g;

const urlOf = (id: string | undefined): string =>
  `${MAIL_SERVER}/messages/${encodeURIComponent(required(id, 'an id'))}`;
const mailAt = ({ words }: Invocation): Promise<ReceivedMail> => request('GET', urlOf(words[0]));

function parseMail(text: string, compile: boolean): OutgoingMail {
  const [head = '', ...paragraphs] = text.split(/\r?\n\r?\n/);
  const lines = head.replace(/\r?\n[ \t]+/g, ' ').split(/\r?\n/);
  const header = (name: RegExp): string =>
    lines.flatMap((line) => (name.test(line) ? line.replace(name, '').trim() : [])).join();
  const to = addressesIn(header(/^(to|cc|bcc):/i));
  if (to.length === 0) throw new Error('cannot send message without a recipient');
  const body = paragraphs.join('\n\n');
  const files = compile ? [...body.matchAll(PART)].map(([, quoted, bare]) => quoted ?? bare ?? '') : [];
  return { to, subject: header(/^subject:/i), body, attachments: files.map(attachmentOf) };
}

function sending(compile: boolean): Subcommand {
  return {
    async run({ words }) {
      await request('POST', `${MAIL_SERVER}/messages/send`, parseMail(words.join(' ') || readInput('-'), compile));
      return 'Message successfully sent!';
    },
  };
}

/** Prints a template. `start` gives its first headers, and any text that it quotes. */
function template(
  start: (call: Invocation) => Promise<{ headers: string[]; words: string[]; quoted?: string }>,
): Subcommand {
  return {
    flags: 'header/H= all/A',
    async run(call) {
      const { headers, words, quoted = '' } = await start(call);
      return [`From: ${ACCOUNT}`, ...headers, ...call.flags('header'), '', words.join(' '), '', quoted].join('\n');
    },
  };
}

function organising(action: string): Subcommand {
  return {
    flags: 'flag=',
    async run({ words, flags }) {
      const id = words.find((candidate) => /^\d+$/.test(candidate));
      await request('POST', `${urlOf(id)}/${action}`, {
        to: [...words.filter((other) => other !== id), ...flags('flag')],
      });
      return 'Done.';
    },
  };
}

const needsEditor: Subcommand = {
  flags: 'header/H= all/A',
  run: () => Promise.reject(new Error('cannot open the editor without a terminal: use `himalaya template send`')),
};

export const program: Program = {
  name: 'himalaya',
  version: 'himalaya v1.1.0 (a stand-in)',
  flags: 'account/a= folder/f= output/o= config/c=',
  subcommands: {
    'account list': {
      run: () =>
        table([
          ['NAME', 'BACKENDS', 'DEFAULT'],
          ['home', 'IMAP, SMTP', 'yes'],
        ]),
    },
    'folder list': { run: async () => (await request<string[]>('GET', `${MAIL_SERVER}/folders`)).join('\n') },
    'envelope list': {
      flags: 'page/p= page-size/s=',
      async run({ words, flag }) {
        const terms = words.join(' ').replace(/\b(not flag|flag|after|before|date) \S+|\band\b|\border by.*/g, '');
        const query = new URLSearchParams({ q: terms.replace(/\b(from|to|subject|body) +/g, '$1:') });
        const { messages } = await request<{ messages: ReceivedMail[] }>(
          'GET',
          `${MAIL_SERVER}/messages?${query.toString()}`,
        );
        const envelopes = messages.map(({ id, subject, from, date }) => ({ id, subject, from, date }));
        if (flag('output') === 'json') return JSON.stringify(envelopes);
        return table([['ID', 'SUBJECT', 'FROM', 'DATE'], ...envelopes.map((envelope) => Object.values(envelope))]);
      },
    },
    'message read': { flags: 'preview/p no-headers', run: async (call) => mailText(await mailAt(call)) },
    'message send': sending(false),
    'message write': needsEditor,
    'message reply': needsEditor,
    'message forward': needsEditor,
    'message copy': organising('copy'),
    'message move': organising('move'),
    'message delete': organising('delete'),
    'flag add': organising('flag'),
    'flag remove': organising('unflag'),
    'template send': sending(true),
    'template write': template(async ({ words }) => ({ headers: [], words })),
    'template reply': template(async (call) => {
      const { from, subject, body } = await mailAt(call);
      return {
        headers: [`To: ${from}`, `Subject: Re: ${subject}`],
        words: call.words.slice(1),
        quoted: body.replace(/^/gm, '> '),
      };
    }),
    'template forward': template(async (call) => {
      const mail = await mailAt(call);
      return { headers: [`Subject: Fwd: ${mail.subject}`], words: call.words.slice(1), quoted: mailText(mail) };
    }),
  },
};
