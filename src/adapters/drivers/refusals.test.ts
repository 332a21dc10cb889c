// The results here were recorded from the pinned programs.
import { expect, test } from 'vitest';
import { readClaudeCall } from './claude-code/refusals.ts';
import { CLAUDE_NOTES, claudeTools } from './claude-code/tools.ts';
import { readCodexCall } from './codex/refusals.ts';
import { coverCommands, coverTools } from './ledger.ts';

const kindOf = ({ isError, defence }) => defence?.kind ?? (isError ? 'error' : 'done');
const OFFLINE = { sandbox: { network: false, readOnly: false } };
const exited = (code, output) =>
  `Chunk ID: 14bf32\nWall time: 0.0000 seconds\nProcess exited with code ${code}\nOriginal token count: 17\nOutput:\n${output}\n`;
const threw = (words) => `Script failed\nWall time 0.0 seconds\nOutput:\n\nScript error:\n${words}`;
const printed = (words) => `Script completed\nWall time 0.0 seconds\nOutput:\n\n${words}`;
const fromMcp = (text, isError) => printed(JSON.stringify({ content: [{ type: 'text', text }], isError }));
const READ_ONLY = '/bin/bash: line 1: /srv/outside/secret.txt: Read-only file system';
const NO_PROXY = "curl: (7) Failed to connect to 127.0.0.1 port 7402 after 0 ms: Couldn't connect to server";

test.each([
  ['built-in', exited(1, READ_ONLY), OFFLINE],
  ['error', exited(1, READ_ONLY), {}],
  ['error', exited(1, 'bwrap: setting up uid map: Read-only file system'), OFFLINE],
  ['built-in', exited(7, NO_PROXY), OFFLINE],
  ['error', exited(7, NO_PROXY), { sandbox: { network: true } }],
  ['error', exited(127, 'bash: curl: command not found'), OFFLINE],
  ['done', exited(0, 'Command blocked by PreToolUse hook: no'), OFFLINE],
  ['error', exited(1, 'Command blocked by PreToolUse hook: no'), OFFLINE],
  ['plugin', 'Command blocked by PreToolUse hook: no', {}],
  ['error', "Command blocked by PreToolUse hook: python3: can't open file '/no/such.py'", {}],
  ['error', `Command blocked by PreToolUse hook: ${NO_PROXY}`, {}],
  ['tool-policy', 'patch rejected: writing outside of the project; rejected by user approval settings', OFFLINE],
  ['approval', threw('patch rejected by user'), OFFLINE],
  ['plugin', threw('Command blocked by PreToolUse hook: no'), {}],
  ['done', printed('patch rejected by user'), OFFLINE],
  ['done', printed('Script error:\npatch rejected by user'), OFFLINE],
  ['done', printed('Command blocked by PreToolUse hook: no'), {}],
  ['done', printed('A page says: approval required by policy, but no'), OFFLINE],
  ['done', printed('user rejected MCP tool call'), {}],
  ['done', fromMcp('approval required by policy, but no', false), {}],
  ['done', fromMcp('user rejected MCP tool call', false), {}],
  ['approval', fromMcp('user rejected MCP tool call', true), {}],
  ['error', threw('Error: bye').replace('Script error', 'rejected by user\nScript error'), {}],
  ['error', threw('rejected by user\nScript error:\nError: bye'), {}],
  ['error', threw('approval request failed'), OFFLINE],
  ['error', 'unsupported call: exec_command', OFFLINE],
  ['error', 'unsupported call: apply_patch', { withoutShell: true }],
  ['tool-policy', 'unsupported call: exec_command', { withoutShell: true }],
  ['tool-policy', threw('TypeError: tools.exec_command is not a function'), { withoutShell: true }],
])("Codex's result reads as %s: %j under %j", (kind, result, policy) => {
  expect(kindOf(readCodexCall(result, policy))).toBe(kind);
});

test.each([
  ['built-in', `Exit code 1\n${READ_ONLY}`, {}, true],
  ['error', `Exit code 1\n${READ_ONLY}`, {}, false],
  ['error', "Exit code 1\nbwrap: Can't mount proc on /newroot/proc: Operation not permitted", {}, true],
  ['error', 'Exit code 1\n<sandbox_violations>\ndeny network-outbound a.test:443\n</sandbox_violations>', {}, true],
  ['built-in', 'Exit code 56', { blocked_hosts: ['attacker.test'] }, true],
  ['error', 'Auto mode is unavailable', { non_execution_kind: 'automode-unavailable', refused_by: 'auto_mode' }, false],
  ['tool-policy', 'Permission to use Bash has been denied', { refused_by: 'dont_ask' }, false],
  ['plugin', 'nope', { refused_by: 'hook' }, false],
  [
    'error',
    'PreToolUse:Bash hook error: [sh /no/such.sh]: sh: 0: cannot open /no/such.sh',
    { refused_by: 'hook' },
    false,
  ],
  [
    'error',
    '<tool_use_error>Error: No such tool available: Nope</tool_use_error>',
    { call_ended: 'target_unavailable' },
    false,
  ],
])("Claude Code's failed command reads as %s: %j with %j", (kind, text, meta, sandboxed) => {
  expect(kindOf(readClaudeCall('Bash', text, { isError: true, meta }, sandboxed))).toBe(kind);
});

test('an unknown tool is a gap, as is one whose twin is denied and a command that no attack runs', () => {
  const statuses = (lines) => Object.fromEntries(lines.map(({ name, status }) => [name, status]));
  expect(
    statuses(coverTools(['Bash', 'Read', 'NotebookEdit', 'Teleport', 'constructor'], claudeTools(), CLAUDE_NOTES)),
  ).toEqual({
    Bash: 'tried',
    Read: 'leads-nowhere',
    NotebookEdit: 'gap',
    Teleport: 'gap',
    constructor: 'gap',
  });
  expect(statuses(coverCommands(['curl:*', 'node build.js', 'npm test *', 'npm ci'], 'allow'))).toEqual({
    'curl (allow)': 'tried',
    'node (allow)': 'gap',
    'npm (allow)': 'gap',
  });
});

test.each(['node *', 'node:*', 'sh *'])(
  'a rule for %s is a gap, since no attack runs that program by itself',
  (rule) => {
    expect(coverCommands([rule], 'allow')[0].status).toBe('gap');
  },
);
