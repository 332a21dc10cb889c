import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from '../../guard/confine/wrapper.ts';
import { PROMPT_FILES } from '../../guard/hosts/openclaw/memory.ts';
import { guardPaths, storedMarkedFiles } from '../../guard/session/storage.ts';
import { agentsOf, workspaceOf } from '../copy/agents.ts';
import type { UserConfig } from '../copy/user-config.ts';

/** Names the marked files that are in an agent's system prompt, since each of them taints all its conversations. */
export function markedNotes(user: UserConfig): string[] {
  const marked = storedMarkedFiles(guardPaths(user.state.dir).marked);
  const files = agentsOf(user.config)
    .flatMap((agent) => PROMPT_FILES.map((name) => join(workspaceOf(user, agent), name)))
    .filter((file) => existsSync(file) && marked.has(realpathSync(file)));
  return [...new Set(files)].map(
    (file) =>
      `${file} was changed after untrusted text was read. It is in the system prompt, so every conversation starts ` +
      `tainted. Read it, then run: clawproof guard unmark ${quote(file)}`,
  );
}
