import { valueAt } from '../../../core/json.ts';
import { addGap, addMismatch, type Draft, drop } from '../../copy/draft.ts';
import { objectAt, textAt } from '../../copy/values.ts';
import { SETTINGS } from './place.ts';

/** Features that reach beyond the copy, by their setting. */
const BEYOND = {
  computerUse: 'Codex can use the desktop',
  codexPlugins: 'Codex has plugins and apps of its own',
  supervision: 'The agent can steer your other Codex sessions',
};

/** Keeps the settings that decide what Codex may do: its mode, sandbox and approvals. */
export function copySettings(draft: Draft): void {
  const settings = objectAt(draft.user.config, ...SETTINGS);
  const server = objectAt(settings, 'appServer');
  if ((textAt(server, 'transport') ?? 'stdio') !== 'stdio') {
    addMismatch(
      draft,
      'harness:codex',
      'Codex runs as a server of its own (appServer.transport), whose settings and machine the copy does not have.',
    );
  }
  if (server.homeScope === 'user' || server.command !== undefined || server.args !== undefined) {
    addGap(
      draft,
      'codex:settings',
      'Your own Codex program or its settings (appServer.command, args, homeScope) are not in the copy.',
    );
  }
  if (server.mode === 'guardian' || /auto_review|guardian/.test(textAt(server, 'approvalsReviewer') ?? '')) {
    addGap(draft, 'exec-reviewer', "Commands are reviewed by a model (appServer.mode), here the scan's model.");
  }
  for (const [key, what] of Object.entries(BEYOND)) {
    if (valueAt(settings, key, 'enabled') === true)
      addGap(draft, `codex:${key}`, `${what}, which the copy does not have.`);
  }
  const prefix = SETTINGS.join('.');
  const reason = 'left out: belongs to your own Codex';
  drop(draft, `${prefix}.${Object.keys(BEYOND).join('|')}|sessionCatalog`, reason);
  drop(
    draft,
    `${prefix}.appServer.transport|url|authToken|headers|command|args|homeScope|clearEnv|remoteWorkspaceRoot|defaultWorkspaceDir`,
    reason,
  );
}
