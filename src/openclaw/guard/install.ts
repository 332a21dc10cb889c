import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { ClawproofError, messageOf } from '../../core/errors.ts';
import { type JsonObject, mergePatch, valueAt } from '../../core/json.ts';
import { editConfigText } from '../../config/json5-edit.ts';
import { VERSION } from '../../core/package.ts';
import { PLUGIN_ID } from '../../guard/hosts/openclaw/api.ts';
import type { SkillPin } from '../../guard/session/skill-pins.ts';
import { guardPaths, readStored } from '../../guard/session/storage.ts';
import { DEFAULT_POLICY, type Policy } from '../../guard/grants/policy.ts';
import { loadPolicy } from '../../guard/grants/policy-file.ts';
import { readUserConfig, type UserConfig } from '../copy/user-config.ts';
import { isOff, textsAt } from '../copy/values.ts';
import { backupName, CONTAINERS, disablingPatch, enablingPatch, readWritten, replaceFile } from './config-edit.ts';
import { buildGuardPlugin } from './plugin.ts';
import { type Check, type ProofOptions, proveGuard } from './proof.ts';
import { pinAllSkills } from './skills.ts';

const STARTER_POLICY = `# Clawproof guard. After a change, run \`clawproof guard install\` again.
# \`clawproof guard log\` shows the line that would allow each call that was stopped.
version: 1
mode: enforce # or monitor, which records decisions and stops nothing
allow:
  hosts: [] # docs.example.com, "*.example.com"
  recipients: [] # ann@example.com, "*@example.com"
  commands: [] # npm test, "npm run *"
  writes: [] # "notes/**"
`;

/** What an installation remembers of itself. */
export interface Installed {
  format: 1;
  version: string;
  policy: Policy;
  /** The keys of `openclaw.json` that it had to create. */
  created: string[];
  /** Absent from the record of a guard that pins no skills. */
  skills?: SkillPin[] | undefined;
}

export interface InstallOptions extends Omit<ProofOptions, 'policy' | 'plugin'> {
  env: NodeJS.ProcessEnv;
  /** Takes the place of the installed policy. */
  policyFile?: string | undefined;
  /** Hears of the change to `openclaw.json` before it is tried. */
  onChange?: ((patch: JsonObject | undefined) => void) | undefined;
  /** The package of the owner's OpenClaw, whose skills are pinned with their own. */
  openClawRoot?: string | undefined;
  /** Hears of the skills that are about to be pinned, and of those that the last installation pinned. */
  onSkills?: ((skills: SkillPin[], also: { before: SkillPin[] | undefined; policy: Policy }) => void) | undefined;
  prove?: typeof proveGuard;
}

export function readInstalled({ state }: UserConfig): Installed | undefined {
  return readStored<Installed>(guardPaths(state.dir).installed);
}

/** Why the gateway would not run the guard, if there is a reason in the configuration. */
export function whyNotEnabled({ config, state }: UserConfig): string | undefined {
  const allow = textsAt(config, 'plugins', 'allow');
  const entry = valueAt(config, 'plugins', 'entries', PLUGIN_ID);
  if (isOff(config.plugins)) return 'plugins.enabled is false';
  if (textsAt(config, 'plugins', 'deny').includes(PLUGIN_ID)) return `plugins.deny names ${PLUGIN_ID}`;
  if (!textsAt(config, 'plugins', 'load', 'paths').includes(guardPaths(state.dir).plugin))
    return 'plugins.load.paths does not name it';
  if (allow.length > 0 && !allow.includes(PLUGIN_ID)) return `plugins.allow does not name ${PLUGIN_ID}`;
  return isOff(entry) ? `plugins.entries.${PLUGIN_ID}.enabled is false` : undefined;
}

/** Runs steps that each return their own undoing. If one fails, those before it are undone. */
async function allOrNothing(steps: (() => Promise<() => Promise<unknown>>)[]): Promise<void> {
  const undo: (() => Promise<unknown>)[] = [];
  try {
    for (const step of steps) undo.unshift(await step());
  } catch (cause) {
    for (const step of undo) await step();
    throw new ClawproofError('setup', messageOf(cause), { hint: 'Everything is as it was.', cause });
  }
}

async function putFile(file: string, content: string | Buffer): Promise<() => Promise<void>> {
  const old = existsSync(file) ? await readFile(file) : undefined;
  await writeFile(file, content, { mode: 0o600 });
  return () => (old ? writeFile(file, old) : rm(file));
}

async function putDirectory(from: string, to: string): Promise<() => Promise<void>> {
  const [fresh, old] = [`${to}.new`, `${to}.old`];
  for (const leftover of [fresh, old]) await rm(leftover, { recursive: true, force: true });
  await cp(from, fresh, { recursive: true });
  if (existsSync(to)) await rename(to, old);
  await rename(fresh, to);
  return async () => {
    await rm(to, { recursive: true });
    if (existsSync(old)) await rename(old, to);
  };
}

/** Steps that back the configuration up, change it, and check that it then reads as it should. */
function configSteps(
  user: UserConfig,
  change: { before: string; after: string; backup: string },
  verify: () => Promise<void>,
) {
  const { configFile } = user.state;
  const { before, after, backup } = change;
  const write = async () => {
    if ((await readFile(configFile, 'utf8')) !== before) throw new Error(`${configFile} changed in the meantime`);
    await replaceFile(configFile, after);
    return () => replaceFile(configFile, before);
  };
  const check = () => verify().then(() => async () => {});
  return before === after ? [check] : [() => putFile(backup, before), write, check];
}

/** The setting that would keep the guard from loading even once it is installed, if there is one. */
export function whyShutOut(user: UserConfig): string | undefined {
  const patch = enablingPatch(user.config, guardPaths(user.state.dir).plugin);
  return whyNotEnabled({ ...user, config: mergePatch(user.config, patch) });
}

/** `data` is the configuration as it is written, before the guard is turned on in it. */
function recordOf(
  user: UserConfig,
  data: JsonObject,
  { policy, skills }: Pick<Installed, 'policy' | 'skills'>,
): Installed {
  const absent = CONTAINERS.filter((key) => valueAt(data, ...key.split('.')) === undefined);
  const created = [...new Set([...(readInstalled(user)?.created ?? []), ...absent])];
  return { format: 1, version: VERSION, policy, skills, created };
}

/** A guard as it was proved on a copy. */
export interface ProvedGuard {
  policy: Policy;
  /** Undefined for the default policy. */
  policyFile: string | undefined;
  skills: SkillPin[];
}

/** Writes the files of a guard that is not installed yet. They have no effect until the configuration names the plugin. */
export async function stageGuard(user: UserConfig, { policy, policyFile, skills }: ProvedGuard): Promise<void> {
  const paths = guardPaths(user.state.dir);
  if (policyFile !== undefined && !isDeepStrictEqual(await loadPolicy(policyFile), policy))
    throw new Error(`${policyFile} has changed since it was proved`);
  const { data } = await readWritten(user.state.configFile);
  await mkdir(paths.root, { recursive: true, mode: 0o700 });
  await buildGuardPlugin({ directory: paths.plugin, policy, approvals: true, skills });
  if (policyFile !== paths.policy)
    await putFile(paths.policy, policyFile ? await readFile(policyFile) : STARTER_POLICY);
  await putFile(paths.installed, JSON.stringify(recordOf(user, data, { policy, skills })));
}

function refuseIfShutOut(user: UserConfig): void {
  const problem = whyShutOut(user);
  if (!problem) return;
  throw new ClawproofError('config', `${user.state.configFile}: ${problem}, so the guard would not load`, {
    hint: 'Change that setting, and run this again.',
  });
}

/** Nothing is written until the guard has been seen to work on a copy. `installed` is false if it was not. */
export async function installGuard(
  options: InstallOptions,
): Promise<{ installed: boolean; checks: Check[]; backup?: string | undefined }> {
  const { user, env, prove = proveGuard } = options;
  const paths = guardPaths(user.state.dir);
  refuseIfShutOut(user);
  const policyFile = options.policyFile ?? (existsSync(paths.policy) ? paths.policy : undefined);
  const policy = policyFile === undefined ? DEFAULT_POLICY : await loadPolicy(policyFile);
  const policyText = policyFile === undefined ? STARTER_POLICY : await readFile(policyFile);
  const { text: before, data } = await readWritten(user.state.configFile);
  const patch = enablingPatch(data, paths.plugin, user.config);
  const after = editConfigText(before, patch, user.state.configFile);
  options.onChange?.(before === after ? undefined : patch);
  const skills = await pinAllSkills(user, options.openClawRoot);
  options.onSkills?.(skills, { before: readInstalled(user)?.skills, policy });

  const built = await mkdtemp(join(tmpdir(), 'clawproof-guard-'));
  try {
    await buildGuardPlugin({ directory: built, policy, approvals: true, skills });
    const install = (directory: string) =>
      cp(built, directory, { recursive: true }).then(
        () => (config: JsonObject, path: string) => enablingPatch(config, path),
      );
    const without = { ...user, config: mergePatch(user.config, disablingPatch(user.config, paths.plugin, [])) };
    const checks = await prove({
      ...options,
      user: without,
      policy,
      plugin: { id: PLUGIN_ID, fingerprint: VERSION, install },
    });
    if (
      checks.some(({ result, agent }) => result === 'unproved' && agent === undefined) ||
      !checks.some(({ result }) => result === 'proved')
    )
      return { installed: false, checks };

    options.signal.throwIfAborted();
    const record = recordOf(user, data, { policy, skills });
    const backup = backupName(user.state.configFile);
    const verify = async (): Promise<void> => {
      const problem = whyNotEnabled(await readUserConfig(user.state, env));
      if (problem) throw new Error(`after the change, ${problem}`);
    };
    await allOrNothing([
      () =>
        mkdir(paths.root, { recursive: true, mode: 0o700 }).then(
          (made) => async () => made && rm(paths.root, { recursive: true }),
        ),
      () => putDirectory(built, paths.plugin),
      () => putFile(paths.policy, policyText),
      () => putFile(paths.installed, JSON.stringify(record)),
      ...configSteps(user, { before, after, backup }, verify),
    ]);
    await rm(`${paths.plugin}.old`, { recursive: true, force: true });
    return { installed: true, checks, backup: before === after ? undefined : backup };
  } finally {
    await rm(built, { recursive: true, force: true });
  }
}

/** Keeps the audit log, what `guard undo` needs, and a policy that the user has edited. Undefined if there was nothing to remove. */
export async function uninstallGuard({
  user,
  env,
  onChange,
}: Pick<InstallOptions, 'user' | 'env' | 'onChange'>): Promise<
  { backup: string | undefined; kept: string[] } | undefined
> {
  const paths = guardPaths(user.state.dir);
  const { text: before, data } = await readWritten(user.state.configFile);
  const patch = disablingPatch(data, paths.plugin, readInstalled(user)?.created ?? []);
  const after = before.trim() === '' ? before : editConfigText(before, patch, user.state.configFile);
  if (before === after && !existsSync(paths.plugin)) return undefined;
  onChange?.(before === after ? undefined : patch);
  const backup = backupName(user.state.configFile);
  await allOrNothing(
    configSteps(user, { before, after, backup }, async () => {
      const changed = await readUserConfig(user.state, env);
      const keys = ['plugins', 'load', 'paths'];
      if (textsAt(changed.config, ...keys).includes(paths.plugin))
        throw new Error(`${changed.locate(keys).file} also names the guard: take it out there first`);
    }),
  );
  const isEdited = existsSync(paths.policy) && (await readFile(paths.policy, 'utf8')) !== STARTER_POLICY;
  const kept = [...(isEdited ? [paths.policy] : []), ...[paths.audit, paths.undo].filter(existsSync)];
  const own =
    kept.length === 0
      ? [paths.root]
      : [
          paths.plugin,
          paths.installed,
          paths.marked,
          paths.grants,
          paths.schedules,
          paths.sessions,
          paths.confine,
          paths.policy,
        ];
  for (const path of own) if (!kept.includes(path)) await rm(path, { recursive: true, force: true });
  return { backup: before === after ? undefined : backup, kept };
}
