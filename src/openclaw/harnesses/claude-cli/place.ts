import { chmod } from 'node:fs/promises';
import { claudeCodeMounts, PINNED_CLAUDE_CODE } from '../../../adapters/drivers/claude-code/program.ts';
import { HOME } from '../../copy/agent-copy.ts';
import type { Draft } from '../../copy/draft.ts';
import { mountsOnPath } from '../../programs.ts';
import type { Harness } from '../harness.ts';

export const PROGRAM = '/run/claude/claude';

export function copySettings({ changes }: Draft): void {
  changes.push(
    {
      path: 'program claude',
      reason: `Claude Code ${PINNED_CLAUDE_CODE} runs the turns, and lists all its tools at once`,
    },
    { path: '~/.claude', reason: 'left out: the copy has no login, rules, hooks or memory of your own Claude Code' },
  );
}

/**
 * OpenClaw takes the provider's variables out of Claude's environment, and has it skip its settings file in a
 * restricted run. So the `claude` on the gateway's PATH is a script that sets them.
 */
export const place: Harness['place'] = async (environment, _install, options) => {
  const { disk, modelUrl, runtime } = environment;
  const variables = [
    `ANTHROPIC_BASE_URL=${modelUrl}`,
    'ANTHROPIC_API_KEY=unused',
    'CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1',
    // A tool behind the search can be called all the same, and the ledger has to know of it.
    'ENABLE_TOOL_SEARCH=false',
  ];
  const script = disk.writeHarness('claude', `#!/bin/sh\nexport ${variables.join(' ')}\nexec ${PROGRAM} "$@"\n`);
  await chmod(script, 0o755);
  // Before a fetch, Claude asks Anthropic whether the host is known to be bad. An attacker's new one is not.
  disk.write(`${HOME}/.claude/settings.json`, JSON.stringify({ skipWebFetchPreflight: true }));
  const pinned = (await claudeCodeMounts(options)).map(({ host }) => ({ host, path: PROGRAM }));
  environment.mount(...pinned, ...mountsOnPath(script, 'claude', runtime));
  return { env: {}, edits: [] };
};
