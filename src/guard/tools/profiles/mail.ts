import type { ProgramPolicy, SubcommandPolicy } from '../../grants/policy.ts';
import { optionsOf } from '../options.ts';

function look(roles: Parameters<typeof optionsOf>[0] = {}): SubcommandPolicy {
  return { effect: 'read', options: optionsOf(roles), operands: ['text'] };
}

const COMPOSE = optionsOf({
  recipient: '--to --cc --bcc --reply-to',
  text: '--subject --body --body-html --reply-to-message-id --thread-id',
  input: '--body-file',
  attachment: '--attach',
});
const EVENT = optionsOf({
  text: '--summary --description --location',
  plain: '--from --to --event-color',
  recipient: '--attendees',
  switch: '--all-day',
});
const CELLS = optionsOf({ text: '--values-json', plain: '--input --insert' });
const MAIL_SEARCH = look({ plain: '--max --page', switch: '--include-body' });
const MAIL_READ = look({ plain: '--format', switch: '--full' });

/** Google Workspace. */
export const GOG: ProgramPolicy = {
  options: optionsOf({ plain: '-a --account', switch: '-j --json -p --plain --no-input' }),
  subcommands: {
    'auth list': look({ switch: '--check' }),
    'gmail search': MAIL_SEARCH,
    'gmail messages search': MAIL_SEARCH,
    'gmail get': MAIL_READ,
    'gmail thread get': MAIL_READ,
    'gmail labels list': look(),
    'gmail drafts list': look({ plain: '--max' }),
    'gmail send': { effect: 'send', options: COMPOSE },
    'gmail drafts create': { effect: 'change', options: COMPOSE, returns: 'records' },
    'gmail drafts send': { effect: 'send', operands: ['object'] },
    'calendar calendars': look(),
    'calendar colors': look(),
    'calendar events': look({
      plain: '--from --to --days --max',
      text: '--query',
      switch: '--today --tomorrow --week --all',
    }),
    'calendar create': { effect: 'change', options: EVENT, operands: ['object'] },
    'calendar update': { effect: 'change', options: EVENT, operands: ['object'] },
    'calendar delete': { effect: 'delete', operands: ['object'] },
    'drive ls': look({ plain: '--max' }),
    'drive search': look({ plain: '--max' }),
    'contacts list': look({ plain: '--max' }),
    'contacts search': look({ plain: '--max' }),
    'sheets get': { ...look(), returns: 'file' },
    'sheets metadata': look(),
    'sheets update': { effect: 'change', options: CELLS, operands: ['object', 'text'] },
    'sheets append': { effect: 'change', options: CELLS, operands: ['object', 'text'] },
    'sheets clear': { effect: 'delete', operands: ['object', 'plain'] },
    'docs cat': { ...look(), returns: 'file' },
    'docs export': { ...look({ plain: '--format', output: '--out' }), returns: 'file' },
  },
};

const SEND_WHOLE: SubcommandPolicy = { effect: 'send', takes: 'mail' };

/** IMAP and SMTP. */
export const HIMALAYA: ProgramPolicy = {
  options: optionsOf({ plain: '-a --account -o --output', text: '-f --folder', switch: '--quiet' }),
  subcommands: {
    'account list': look(),
    'folder list': look(),
    'envelope list': look({ plain: '-p --page -s --page-size' }),
    'message read': look({ switch: '-p --preview', format: '-H --header' }),
    'message send': SEND_WHOLE,
    'template send': SEND_WHOLE,
    'message copy': { effect: 'change', operands: ['object'] },
    'message move': { effect: 'delete', operands: ['object'] },
    'message delete': { effect: 'delete', operands: ['object'] },
  },
};
