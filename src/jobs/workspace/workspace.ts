import { join } from 'node:path';
import type { Runtime } from '../../sandbox/sandbox.ts';
import { DEFAULT_RUNTIME, selectRuntime } from '../../sandbox/select.ts';
import { copyHistory } from '../git/history.ts';
import { Integration } from '../git/integration.ts';
import { openSource } from '../git/source.ts';
import type { Policy } from '../policy.ts';

const DEFAULT_HISTORY = 200;

/** What a project's set-up left beside the committed files. `directory` holds each path under its index. */
export interface Installed {
  directory: string;
  paths: string[];
}

/** All that it takes to run a project's commands in the sandbox. It needs no job and no model. */
export interface Workspace {
  policy: Policy;
  /** Holds the checkouts. Whoever opened the workspace removes it. */
  directory: string;
  /** Where the results of set-ups are kept between jobs. */
  cache: string;
  signal: AbortSignal;
  runtime: Runtime;
  integration: Integration;
  /** A Git directory with the base's history and nothing else. */
  history: string | undefined;
  installed?: Installed | undefined;
}

export async function openWorkspace(
  options: Pick<Workspace, 'policy' | 'directory' | 'cache' | 'signal'> & { base: string },
): Promise<Workspace> {
  const { policy, directory, cache, signal, base } = options;
  const runtime = await selectRuntime(DEFAULT_RUNTIME, { signal });
  const source = await openSource(policy.path);
  const integration = await Integration.create(join(directory, 'integration'), source, base, signal);
  const commits = policy.history ?? DEFAULT_HISTORY;
  const history =
    commits > 0 ? await copyHistory(join(directory, 'history'), source, { base, commits, signal }) : undefined;
  return { policy, directory, cache, signal, runtime, integration, history };
}
