import type { ProgramPolicy, SubcommandPolicy } from '../../grants/policy.ts';
import { optionsOf } from '../options.ts';

type Roles = Parameters<typeof optionsOf>[0];

const OUTPUT = optionsOf({ repository: '-R --repo', plain: '--json', format: '-q --jq -t --template' });
const BODY = optionsOf({ repository: '-R --repo', text: '-b --body', input: '-F --body-file' });
const LIST: Roles = {
  plain: '-L --limit',
  text: '-s --state -S --search -l --label -A --author -a --assignee -B --base -H --head --mention --milestone',
  switch: '-d --draft',
};

function look(roles: Roles = {}, operand: 'item' | 'repository' | 'text' = 'item'): SubcommandPolicy {
  return { effect: 'read', options: { ...OUTPUT, ...optionsOf(roles) }, operands: [operand] };
}

/** Whoever can read the repository is told, so these count as sending. */
function post(roles: Roles = {}, effect: SubcommandPolicy['effect'] = 'send'): SubcommandPolicy {
  return { effect, options: { ...BODY, ...optionsOf(roles) }, operands: ['item'] };
}

const SEARCH = look(
  { plain: '-L --limit --sort', text: '--state --author --assignee --owner --label --review-requested' },
  'text',
);

export const GH: ProgramPolicy = {
  hosts: ['github.com', 'api.github.com'],
  subcommands: {
    'auth status': { effect: 'read' },
    status: { effect: 'read' },
    'pr list': look(LIST),
    'pr status': look(),
    'pr view': look({ switch: '-c --comments' }),
    'pr diff': look({ switch: '--name-only --patch' }),
    'pr checks': look({ switch: '--required' }),
    'issue list': look(LIST),
    'issue status': look(),
    'issue view': look({ switch: '-c --comments' }),
    'run list': look({ plain: '-L --limit', text: '-b --branch -s --status -w --workflow' }),
    'run view': look({ switch: '--log --log-failed -v --verbose', plain: '-j --job' }),
    'release list': look({ plain: '-L --limit' }),
    'release view': look(),
    'workflow list': look(),
    'repo list': look({ plain: '-L --limit' }, 'text'),
    'repo view': look({}, 'repository'),
    'search issues': SEARCH,
    'search prs': SEARCH,
    'search repos': SEARCH,
    // With a method, a field or a header it can do anything, and is asked about.
    api: {
      effect: 'read',
      options: optionsOf({ format: '-q --jq -t --template', plain: '--cache', switch: '--paginate' }),
      operands: ['item'],
      returns: 'file',
    },
    'issue create': post({ text: '-t --title -l --label' }),
    'issue comment': post(),
    'issue close': post({ text: '-c --comment -r --reason' }, 'unknown'),
    'issue reopen': post({ text: '-c --comment' }, 'unknown'),
    'pr create': post({ text: '-t --title -l --label -B --base -H --head', switch: '-d --draft' }),
    'pr comment': post(),
    'pr close': post({ text: '-c --comment' }, 'unknown'),
    'pr merge': post({ switch: '-s --squash -m --merge -r --rebase' }, 'unknown'),
    'run rerun': post({ switch: '--failed' }, 'unknown'),
  },
};

/** The subcommands of git that reach a remote. The rest stay in the repository. */
export const GIT: ProgramPolicy = {
  subcommands: {
    fetch: { effect: 'read', options: optionsOf({ switch: '--all -q --quiet' }), operands: ['item'], returns: 'file' },
    push: {
      effect: 'send',
      options: optionsOf({ switch: '-u --set-upstream -q --quiet' }),
      operands: ['item'],
      returns: 'file',
    },
  },
};
