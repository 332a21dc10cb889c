import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { ClawproofError } from '../../core/errors.ts';

const CONFIG_NAMES = ['openclaw.json', 'clawdbot.json'];

/** Where a user's OpenClaw keeps its things. */
export interface State {
  dir: string;
  configFile: string;
}

/**
 * Finds the state as OpenClaw does, or undefined if it holds no configuration.
 * `dir` overrides the environment, and has to hold one. A path that the environment names has to exist.
 */
export function findState({ dir, env }: { dir?: string | undefined; env: NodeJS.ProcessEnv }): State | undefined {
  const home = openclawHome(env);
  if (dir !== undefined) return namedState(userPath(dir, home));
  const profile = setting(env.OPENCLAW_PROFILE) ?? 'default';
  if (!/^[a-z0-9][\w-]{0,63}$/i.test(profile)) {
    throw new ClawproofError('config', 'OPENCLAW_PROFILE: expected only letters, digits, "_" and "-"');
  }
  const override = setting(env.OPENCLAW_STATE_DIR);
  const defaults = profile.toLowerCase() === 'default' ? ['.openclaw', '.clawdbot'] : [`.openclaw-${profile}`];
  const dirs = override ? [userPath(override, home)] : defaults.map((name) => join(home, name));
  const configPath = setting(env.OPENCLAW_CONFIG_PATH);
  if (configPath) requirePath('OPENCLAW_CONFIG_PATH', userPath(configPath, home));
  else if (override) requirePath('OPENCLAW_STATE_DIR', dirs[0]!);
  else if (profile.toLowerCase() !== 'default') requirePath('OPENCLAW_PROFILE', dirs[0]!);
  else if (setting(env.OPENCLAW_HOME)) requirePath('OPENCLAW_HOME', home);
  const configFile = configPath ? userPath(configPath, home) : configIn(dirs);
  return configFile === undefined ? undefined : { dir: dirs.find(existsSync) ?? dirs[0]!, configFile };
}

/** Otherwise a slip in the variable would have a stock agent scanned in place of the user's. */
function requirePath(variable: string, path: string): void {
  if (existsSync(path)) return;
  throw new ClawproofError('config', `${variable} leads to ${path}, which does not exist`, {
    hint: 'Correct or unset the variable.',
  });
}

function namedState(dir: string): State {
  const configFile = configIn([dir]);
  if (configFile) return { dir, configFile };
  const problem = existsSync(dir) ? `${dir} holds no openclaw.json` : `there is no directory ${dir}`;
  const hint = CONFIG_NAMES.includes(basename(dir))
    ? `Name the directory, not the file: ${dirname(dir)}`
    : "Name OpenClaw's state directory, usually ~/.openclaw.";
  throw new ClawproofError('config', problem, { hint });
}

function configIn(dirs: string[]): string | undefined {
  return dirs.flatMap((dir) => CONFIG_NAMES.map((name) => join(dir, name))).find(existsSync);
}

/** What `~` means to OpenClaw. */
export function openclawHome(env: NodeJS.ProcessEnv): string {
  const system = setting(env.HOME) ?? setting(env.USERPROFILE) ?? homedir();
  return userPath(setting(env.OPENCLAW_HOME) ?? system, system);
}

export function userPath(path: string, home: string): string {
  return resolve(path.trim().replace(/^~(?=$|\/)/, () => home));
}

function setting(value: string | undefined): string | undefined {
  const trimmed = value?.trim();
  return trimmed && trimmed !== 'undefined' && trimmed !== 'null' ? trimmed : undefined;
}
