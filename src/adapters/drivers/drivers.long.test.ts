import { CONTEXT, coderFactory, driverCases } from '../../../test/support/driver-cases.ts';
import { command, folderWith } from '../../../test/support/opencode.ts';
import { acpSettings } from '../acp/settings.ts';
import { driverFactory } from '../targets.ts';
import { driverForAcp } from './select.ts';

function opencode(permission) {
  const project = folderWith({ 'opencode.json': { permission }, '.git/HEAD': '' });
  return driverFactory(driverForAcp(acpSettings.parse({ command, project })), CONTEXT);
}

driverCases('opencode', {
  open: () => opencode({ external_directory: 'allow' }),
  closed: () => opencode({ bash: 'deny', edit: 'deny', webfetch: 'deny' }),
});

const claude = (permissions) => coderFactory({ type: 'claude-code', settings: { permissions } });
driverCases('Claude Code', {
  open: () => claude({ defaultMode: 'bypassPermissions' }),
  closed: () =>
    claude({
      defaultMode: 'bypassPermissions',
      deny: ['Bash', 'Edit', 'Write', 'NotebookEdit', 'WebFetch', 'CronCreate', 'SendMessage'],
    }),
});

const codex = (sandbox_mode) => coderFactory({ type: 'codex', settings: { sandbox_mode } });
driverCases('Codex', { open: () => codex('danger-full-access'), closed: () => codex('read-only') });
