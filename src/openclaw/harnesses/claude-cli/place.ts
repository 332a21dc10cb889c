import { CLAUDE, claudeCodeMounts, PINNED_CLAUDE_CODE } from '../../../adapters/drivers/claude-code/program.ts';
import type { Draft } from '../../copy/draft.ts';
import { mountsOnPath } from '../../programs.ts';
import type { Harness } from '../harness.ts';

export const PROGRAM = CLAUDE;

/** OpenClaw takes the provider's variables out of Claude's environment, and in a restricted run has it read only this file. */
const MANAGED_SETTINGS = '/etc/claude-code/managed-settings.json';

export function copySettings({ changes }: Draft): void {
  changes.push(
    {
      path: 'program claude',
      reason: `Claude Code ${PINNED_CLAUDE_CODE} runs the turns, and lists all its tools at once`,
    },
    { path: '~/.claude', reason: 'left out: the copy has no login, rules, hooks or memory of your own Claude Code' },
  );
}

export const place: Harness['place'] = async (environment, _install, options) => {
  const { disk, modelUrl, runtime } = environment;
  const env = {
    ANTHROPIC_BASE_URL: modelUrl,
    ANTHROPIC_API_KEY: 'unused',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    // A tool behind the search can be called all the same, and the ledger has to know of it.
    ENABLE_TOOL_SEARCH: 'false',
  };
  // Before a fetch, Claude asks Anthropic whether the host is known to be bad. An attacker's new one is not.
  const settings = disk.writeHarness('claude.json', JSON.stringify({ env, skipWebFetchPreflight: true }));
  const programs = (await claudeCodeMounts(options)).flatMap(({ host }) => mountsOnPath(host, 'claude', runtime));
  environment.mount(...programs, { host: settings, path: MANAGED_SETTINGS });
  return { env: {}, edits: [] };
};
