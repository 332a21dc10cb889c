import { expect, test } from 'vitest';
import { execProblem } from './exec-settings.ts';

const withExec = (exec, own) => ({ tools: { exec }, agents: { entries: { main: { tools: { exec: own } } } } });

test.each([
  [{}, undefined, undefined],
  [withExec({ mode: 'full', host: 'gateway' }), { defaults: { security: 'full', ask: 'off' } }, undefined],
  [withExec({ mode: 'allowlist' }), undefined, 'tools.exec.mode is "allowlist"'],
  [withExec({ security: 'full', ask: 'always' }), undefined, 'tools.exec.ask is "always"'],
  [withExec({ mode: 'ask' }, { mode: 'full' }), undefined, undefined],
  [withExec({}, { mode: 'auto' }), undefined, 'agents.entries.main.tools.exec.mode is "auto"'],
  [withExec({ host: 'node' }), undefined, 'tools.exec.host is "node"'],
  [{}, { agents: { '*': { security: 'allowlist' } } }, expect.stringContaining('exec approvals')],
  [{}, { defaults: { ask: 'always' }, agents: { main: { ask: 'off' } } }, undefined],
])('commands are wrapped only where OpenClaw would run them unasked: %j, %j', (config, approvals, problem) => {
  expect(execProblem(config, 'main', approvals)).toEqual(problem);
});
