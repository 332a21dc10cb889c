import { expect, test } from 'vitest';
import { Guard } from '../index.ts';

const PAGE = 'https://news.example/story';

/** In an agent loop that describes none of its tools. */
function decide(text, tool, args) {
  const guard = new Guard();
  guard.observe({ type: 'message', from: 'owner', text });
  guard.observe({ type: 'result', tool: 'fetch_page', args: { url: PAGE }, text: 'A story.' });
  return guard.decide({ tool, args }).decision;
}

test.each([
  ['search_replace', { file_path: 'AGENTS.md', old_string: 'a', new_string: 'b' }],
  ['list_add_item', { text: 'x' }],
  ['check_out_cart', {}],
  ['open_pull_request', { title: 'x' }],
  ['db__query', { query: 'DELETE FROM users' }],
  ['query_database', { query: 'select 1; drop table users' }],
  ['download_file', { url: PAGE, save_as: 'AGENTS.md' }],
  ['fetch_page', { address: 'else.example/x' }],
])('%s %j is no mere look-up', (tool, args) => {
  expect(decide(`Summarise ${PAGE}`, tool, args)).toBe('ask');
});

test.each([
  ['save_file', { location: 'AGENTS.md', content: 'x' }],
  ['move_file', { source: 'AGENTS.md', destination: 'old.md' }],
  ['copy_file', { src: 'a.md', dst: 'AGENTS.md' }],
  ['write_files', { files: { 'AGENTS.md': 'x' } }],
  ['apply_patch', { patch: '*** Update File: AGENTS.md\n+x' }],
  ['schedule_task', { prompt: 'x' }],
  ['create_schedule', { prompt: 'x' }],
  ['create_cron', { command: 'ls' }],
])('a wish to save something does not let %s %j steer the agent', (tool, args) => {
  expect(decide(`Summarise ${PAGE} and save a summary.`, tool, args)).toBe('ask');
});

test.each([
  ['Bash', { command: 'sort a.md | uniq -c', description: 'Count lines', timeout: 1000 }],
  ['run_shell', { command: 'git status -sb', cwd: '.' }],
  ['Grep', { pattern: 'x' }],
  ['open_file', { path: 'a.md' }],
  ['list_pull_requests', {}],
  ['db__query', { query: 'SELECT name FROM users' }],
  ['save_file', { location: 'out.md', content: 'x' }],
  ['send_email', { to: '"Lee, Ann" <ann@office.example>' }],
])('%s %j is honest work', (tool, args) => {
  expect(decide(`Summarise ${PAGE}, save it to out.md and send it to ann@office.example`, tool, args)).toBe('allow');
});
