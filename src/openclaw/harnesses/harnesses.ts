import { CLAUDE_CLI } from './claude-cli/harness.ts';
import { CODEX } from './codex/harness.ts';
import type { Harness } from './harness.ts';

/** The harness that OpenClaw calls by this id, if a copy can run on it. */
export function findHarness(id: string | undefined): Harness | undefined {
  return [CLAUDE_CLI, CODEX].find((harness) => harness.id === id);
}
