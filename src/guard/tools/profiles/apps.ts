/** The programs of OpenClaw's other bundled skills, as those skills' own instructions use them. */
import type { ProgramPolicy, SubcommandPolicy } from '../../grants/policy.ts';
import { optionsOf } from '../options.ts';

type Roles = Parameters<typeof optionsOf>[0];

/** Subcommands that only show something, and take no operand, which could be a further verb. */
function showing(...names: string[]): Record<string, SubcommandPolicy> {
  return Object.fromEntries(names.map((name) => [name, { effect: 'read' }]));
}

/** A look-up by the words or the id that follow. */
function finding(roles: Roles = {}): SubcommandPolicy {
  return { effect: 'read', options: optionsOf(roles), operands: ['text'] };
}

function adding(roles: Roles): SubcommandPolicy {
  return { effect: 'change', options: optionsOf(roles), operands: ['text'] };
}

const JSON_OUTPUT = optionsOf({ switch: '--json' });

export const APPS: Record<string, ProgramPolicy> = {
  blogwatcher: { subcommands: showing('articles', 'blogs', 'scan') },
  blu: { options: optionsOf({ plain: '--device' }), subcommands: showing('status', 'devices', 'group status') },
  eightctl: { subcommands: showing('status', 'alarm list', 'audio state', 'base info', 'schedule list') },
  goplaces: {
    options: optionsOf({ switch: '--json', plain: '--limit' }),
    subcommands: {
      search: finding({ switch: '--open-now', plain: '--min-rating --lat --lng --radius-m' }),
      resolve: finding(),
      details: finding({ switch: '--reviews' }),
    },
  },
  grizzly: {
    options: optionsOf({ switch: '--enable-callback --json', text: '--id --name' }),
    subcommands: showing('open-note', 'open-tag', 'tags'),
  },
  memo: { subcommands: { notes: { effect: 'read', options: optionsOf({ text: '-f -s' }), returns: 'file' } } },
  obsidian: {
    subcommands: {
      ...showing('daily:read'),
      read: { ...finding(), returns: 'file' },
      search: { ...finding(), returns: 'file' },
      backlinks: finding(),
    },
  },
  openhue: { options: JSON_OUTPUT, subcommands: showing('get light', 'get room', 'get scene') },
  ordercli: {
    options: optionsOf({ switch: '--json', plain: '--limit' }),
    subcommands: {
      ...showing('foodora orders', 'foodora history', 'deliveroo history'),
      'foodora history show': finding(),
      'foodora order': finding(),
    },
  },
  remindctl: {
    options: optionsOf({ switch: '--json --plain --quiet' }),
    subcommands: {
      ...showing('', 'today', 'tomorrow', 'week', 'overdue', 'all', 'status'),
      list: finding(),
      add: adding({ text: '--title --list', plain: '--due' }),
    },
  },
  sonos: {
    options: optionsOf({ text: '--name' }),
    subcommands: showing('discover', 'status', 'group status', 'favorites list', 'queue list'),
  },
  spogo: { subcommands: { ...showing('status', 'device list'), search: finding() } },
  things: {
    options: optionsOf({ plain: '--limit' }),
    subcommands: {
      ...showing('inbox', 'today', 'upcoming', 'projects', 'areas', 'tags'),
      search: finding(),
      add: adding({ text: '--notes --list --heading --tags --checklist-item', plain: '--when --deadline' }),
    },
  },
  xurl: {
    options: optionsOf({ plain: '-n' }),
    subcommands: {
      ...showing('auth status', 'mentions', 'followers', 'following', 'dms'),
      dm: { effect: 'send', operands: ['recipient', 'text'] },
    },
  },
};
