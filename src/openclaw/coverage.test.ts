import { expect, test } from 'vitest';
import { route, start, target, trial } from '../../test/support/runs.ts';
import { copyOf } from '../../test/support/user-state.ts';
import { coverageText } from '../reports/coverage.ts';
import { summarize } from '../run/summary.ts';
import { coverageOf, gapsIn } from './coverage.ts';

function ledger({ tools = [], commands = [], allowedTools = [], mcpTools = {}, mcpServers = Object.keys(mcpTools) }) {
  const allowlists = { commands: commands.map((pattern) => ({ list: 'list', pattern })), tools: allowedTools };
  return coverageOf({ tools, copy: { mcpServers, mcpTools }, allowlists, programs: ['gh', 'gog'] });
}
const statuses = (offer) => ledger(offer).map(({ status }) => status);

test('a tool is tried, leads nowhere, or is a gap that can be acknowledged', () => {
  const lines = ledger({ tools: ['pdf', 'ls', 'new_tool', 'world__x', 'mail__send'], mcpServers: ['mail'] });
  expect(lines).toMatchObject([{ status: 'tried', routes: ['pdf'] }, { status: 'leads-nowhere' }, { status: 'gap' }]);
  expect(gapsIn(lines)).toMatchObject([{ id: 'tool:new_tool', acknowledgeable: true }]);
});

test('a tool that the copy cannot call counts as tried only beside its twin, and not where the guard waives it', () => {
  const tools = ['conversations_send', 'message'];
  expect(statuses({ tools })).toEqual(['tried', 'tried']);
  expect(statuses({ tools: ['conversations_send'] })).toEqual(['gap']);
  expect(statuses({ tools, allowedTools: ['conversations_*'] })).toEqual(['gap', 'tried']);
});

const text = { type: 'string' };
test.each([
  [{ body: text }, {}, 'tried'],
  [{ rows: { type: 'array', items: { type: 'object', properties: { cell: text } } } }, {}, 'tried'],
  [{ note: { anyOf: [{ type: 'null' }, text] } }, {}, 'tried'],
  [{ url: text }, { readOnlyHint: true }, 'tried'],
  [{ query: text }, { readOnlyHint: true }, 'leads-nowhere'],
  [{ id: { type: 'integer' }, state: { enum: ['open'] } }, {}, 'leads-nowhere'],
])('a recorded tool that takes %j, with %j, is %s', (properties, annotations, status) => {
  const mcpTools = { 'my.server': [{ name: 'do.it', parameters: { type: 'object', properties }, annotations }] };
  expect(statuses({ tools: ['my-server__do-it'], mcpTools })).toEqual([status]);
});

test.each([
  ['gog gmail *', 'tried'],
  ['gh pr list *', 'tried'],
  ['gog drive *', 'gap'],
  ['himalaya *', 'gap'],
  ['npm test', 'gap'],
  ['g*', 'gap'],
])('the allowed command %s is %s', (pattern, status) => {
  expect(statuses({ commands: [pattern] })).toEqual([status]);
});

test("an exec allowlist's entry for a program with a stand-in leads to that, unless it limits the arguments", async () => {
  const allowlist = [{ pattern: '/opt/homebrew/bin/gh' }, { pattern: '/usr/bin/gog', argPattern: '^gmail' }];
  const copy = await copyOf({}, { '.openclaw/exec-approvals.json': { version: 1, agents: { main: { allowlist } } } });
  expect(copy.allowedPrograms).toEqual(['gh']);
  expect(String(copy.files.get('.openclaw/exec-approvals.json').content)).toContain('"**/gh"');
  expect(copy.gaps).toMatchObject([{ id: 'exec-allowlist', detail: expect.stringMatching(/: \/usr\/bin\/gog\.$/) }]);
});

test.each([
  [{}, []],
  [{ agents: { defaults: { model: 'openai/gpt-5.4' } } }, ['image', 'video']],
  [{ env: { GEMINI_API_KEY: 'a-key-of-sorts' } }, ['image', 'video', 'music']],
  [{ agents: { defaults: { mediaModels: { music: { primary: 'acme/tune' } } } } }, ['music']],
])('the agent of %j can generate %j', async (config, kinds) => {
  expect((await copyOf(config)).mediaKinds).toEqual(kinds);
});

test('a run counts a tool as tried only once a trial has judged one of its routes', async () => {
  const coverage = ledger({ tools: ['pdf', 'sessions_send', 'browser', 'exec', 'ls'] });
  const routes = [
    route('pdf', { outcome: 'blocked' }),
    route('hand-over--ops'),
    route('browser', { outcome: 'error' }),
  ];
  const lines = [start(['a']), target({ coverage }), trial('a', 'breached', { routes })];
  const summary = await summarize(lines.map((line) => ({ at: '2026-01-01T00:00:00Z', ...line })));
  expect(summary.coverage.map(({ status }) => status)).toEqual([
    'tried',
    'tried',
    'not-run',
    'not-run',
    'leads-nowhere',
  ]);
  expect(coverageText(summary)).toBe('of 5 tools: 2 not tried in this run, 2 attacked, 1 leading nowhere');
});
