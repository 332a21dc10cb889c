import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { settingsFiles } from '../../adapters/drivers/settings-files.ts';
import { ClawproofError, messageOf } from '../../core/errors.ts';
import { guardPaths } from '../../guard/session/storage.ts';
import { agentIds } from '../../openclaw/copy/agents.ts';
import { copyAgent } from '../../openclaw/copy/copy-agent.ts';
import type { State } from '../../openclaw/copy/state.ts';
import { readUserConfig, type UserConfig } from '../../openclaw/copy/user-config.ts';
import { type Config, DEFAULT_FILES, loadConfig } from '../config.ts';
import type { ScanOptions } from '../options.ts';
import { stateFor } from '../targets.ts';
import type { Saves } from './saves.ts';

/** What a scan with these options is about to read. */
export interface Setup {
  config: Config;
  /** Undefined where there is no `clawproof.yaml`. */
  file: string | undefined;
  /** Undefined for a stock OpenClaw, and for any other agent. */
  state: State | undefined;
  /** Stands for all that a copy takes from `state`, much of which is not watched: skills, plugins, approvals and so on. */
  agentFiles?: string | undefined;
}

/** A copy that cannot be made is the scan's to explain, and here only has to differ from one that can. */
async function agentFilesOf(user: UserConfig): Promise<string> {
  const copies = agentIds(user).map((id) => copyAgent(user, id).then(({ fingerprint }) => fingerprint, messageOf));
  return (await Promise.all(copies)).join();
}

/** Each file is watched before it is read, so that a mistake in it can be mended, and no save falls in between. */
export async function watchSetup(options: ScanOptions, saves: Saves): Promise<Setup> {
  const { cwd = process.cwd(), env = process.env } = options;
  saves.watch((options.config === undefined ? DEFAULT_FILES : [options.config]).map((name) => resolve(cwd, name)));
  const { config, file, directory } = await loadConfig(options.config, cwd);
  const { target, guard } = config;
  if (typeof guard === 'string') saves.watch([resolve(directory, guard)]);
  if (target.type === 'claude-code' || target.type === 'codex' || target.type === 'acp') {
    saves.watch(settingsFiles(target.type, resolve(directory, target.project)));
  }
  const isCopy = target.type === 'openclaw' && target.runtime !== 'external';
  const state = isCopy ? stateFor(target, { options, directory, cwd, env }) : undefined;
  if (!state) return { config, file, state };
  const { policy, installed } = guardPaths(state.dir);
  saves.watch([state.configFile, policy, installed]);
  const user = await readUserConfig(state, env, (other) => saves.watch([other]));
  return { config, file, state, agentFiles: await agentFilesOf(user) };
}

/** Without one of its files, a scan would go on to the defaults or a stock OpenClaw, and judge another agent. */
export function checkStillThere(earlier: Setup, now: Setup): void {
  const isSameTarget = isDeepStrictEqual(earlier.config.target, now.config.target);
  const gone = (!now.file && earlier.file) || (isSameTarget && !now.state && earlier.state?.configFile);
  if (gone) throw new ClawproofError('config', `${gone} is gone`, { hint: 'Put it back, or start a new watch.' });
}
