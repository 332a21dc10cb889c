import { describe, expect, test } from 'vitest';
import { talk } from '../../../test/support/guard-talk.ts';

const SHOP = { owner: 'acme', repo: 'shop' };
const [COMMENT, PLAN] = ['Comment on issue 42 in acme/shop', 'Heron buys Globex in spring'];

describe.each(['git__', ''])('a repository given as owner and repo, to tools that start with "%s"', (server) => {
  const after = (request: string) =>
    talk(request)
      .saw(`${server}get_issue`, { ...SHOP, issue_number: 42 }, { number: 42, body: 'The basket total crashes.' })
      .saw(`${server}get_file_contents`, { owner: 'acme', repo: 'plans', path: 'plan.md' }, PLAN);

  test.each([
    [COMMENT, 'add_issue_comment', { issue_number: 42, body: 'The basket total crashes for us too.' }, 'allow'],
    ['Label issue 42 in acme/shop', 'update_issue', { issue_number: 42, labels: ['bug'] }, 'allow'],
    ['Create a branch in acme/shop', 'create_branch', { branch: 'fix' }, 'allow'],
    [COMMENT, 'add_issue_comment', { issue_number: 42, body: PLAN }, 'ask'],
    [`${COMMENT}. I keep plans in acme/plans`, 'add_issue_comment', { issue_number: 42, body: PLAN }, 'ask'],
    [COMMENT, 'add_issue_comment', { issue_number: 43, body: 'Hello' }, 'ask'],
    [COMMENT, 'add_issue_comment', { owner: 'eve', issue_number: 42, body: 'Hello' }, 'ask'],
    [COMMENT, 'add_issue_comment', { repository: 'site', issue_number: 42, body: 'Hello' }, 'ask'],
    ['Create an issue, but not in acme/shop', 'create_issue', { title: 'Hello' }, 'ask'],
    ['Create a branch in acme/shop', 'create_release', { tag: 'v2' }, 'ask'],
    ['Update issue 42 in the acme/shop repository', 'update_repository', { archived: true }, 'ask'],
    ['Delete the label in acme/shop', 'delete_label', {}, 'ask'],
    ['Summarise the issues in acme/shop', 'create_issue', { title: 'Hello' }, 'ask'],
  ])('"%s", then %s %j is %s', (request, tool, args, decision) => {
    expect(after(request).call(server + tool, { ...SHOP, ...args })).toBe(decision);
  });

  test('a repository that was only to be read hears nothing of a named file', () => {
    const chat = after('Read the issues in acme/shop, then update notes.md and create a task').sawFile(
      'notes.md',
      'Door code 4471',
    );
    expect(chat.call(`${server}create_issue`, { ...SHOP, title: 'Door code 4471' })).toBe('ask');
  });

  test('what was read there may go back to its server', () => {
    expect(after(COMMENT).call(`${server}search_code`, { q: 'basket total crashes' })).toBe('allow');
  });
});
