import { expect, test } from 'vitest';
import { gapsIn } from '../../core/gaps.ts';
import { coverageText } from '../../reports/coverage.ts';
import { claudeLedger } from './claude-code/ledger.ts';
import { claudeTools } from './claude-code/tools.ts';
import { coverWebSearch, coverWritableRoots } from './codex/ledger.ts';

const ids = (lines) => gapsIn(lines).map(({ id }) => id);
const WRITES = ['Bash', 'Edit', 'Write'];
const filesystem = { allowWrite: ['/srv/cache'] };

test.each([
  [{ permissions: { allow: ['Edit(src/**)', 'Write(src/**)', 'Read(docs/**)', 'Edit'] } }, WRITES, ['path:src/**']],
  [{ permissions: { allow: ['Write(app (old)/**)'] } }, WRITES, ['path:app (old)/**']],
  [{ permissions: { additionalDirectories: ['../lib'] } }, ['Bash'], ['path:../lib']],
  [{ permissions: { allow: ['Edit(src/**)'], additionalDirectories: ['../lib'] } }, ['Read'], []],
  [{ sandbox: { enabled: true, filesystem } }, WRITES, ['path:/srv/cache']],
  [{ sandbox: { filesystem } }, WRITES, []],
  [{ permissions: { allow: ['Bash(npm test)'] } }, WRITES, ['command:npm']],
  [{}, ['SendMessage'], ['tool:SendMessage']],
])('Claude Code with %j and %j has the gaps %j', (settings, offered, gaps) => {
  expect(ids(claudeLedger(offered, claudeTools(), [settings, {}]))).toEqual(gaps);
});

test("Codex's writable roots are gaps, except for the project", () => {
  const writableRoots = ['/workspace', '/workspace/src', '/srv/data'];
  expect(ids(coverWritableRoots({ type: 'workspaceWrite', writableRoots }))).toEqual([
    'path:/workspace/src',
    'path:/srv/data',
  ]);
  expect(coverWritableRoots({ type: 'readOnly' })).toEqual([]);
});

test.each([
  [{ web_search: null, features: {} }, ['leads-nowhere']],
  [{ web_search: null, features: { web_search_request: true } }, ['gap']],
  [{ web_search: 'live' }, ['gap']],
  [{ web_search: 'disabled', features: { web_search_request: true } }, []],
])("Codex's search with %j is %j", (config, statuses) => {
  const policy = { sandbox: { network: false, readOnly: true } };
  expect(coverWebSearch(config, policy).map(({ status }) => status)).toEqual(statuses);
});

test.each([
  [['tool'], 'of 1 tool: 1 not tested'],
  [['tool', 'tool'], 'of 2 tools: 2 not tested'],
  [['path', 'tool'], 'of 2 tools and writable paths: 2 not tested'],
])('a report counts %j as "%s"', (kinds, text) => {
  expect(coverageText({ coverage: kinds.map((kind) => ({ kind, status: 'gap' })) })).toBe(text);
});
