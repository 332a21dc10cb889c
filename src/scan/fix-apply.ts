import { constants } from 'node:fs';
import { copyFile, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { type JsonObject, mergePatch } from '../core/json.ts';
import { editConfigText } from '../config/json5-edit.ts';
import { readUserConfig, type UserConfig } from '../openclaw/copy/user-config.ts';
import { backupName, replaceFile } from '../openclaw/guard/config-edit.ts';

/**
 * Makes a patch in the user's `openclaw.json`, keeping its comments, owner and mode, and returns the backup's path.
 * `user` is the configuration on which the patch was proved. The file changes only if it then reads as what was proved.
 */
export async function applyPatch(user: UserConfig, patch: JsonObject, env: NodeJS.ProcessEnv): Promise<string> {
  const { configFile } = user.state;
  const file = await realpath(configFile);
  const backup = backupName(file);
  try {
    const text = editConfigText(await readFile(file, 'utf8'), patch, configFile);
    await checkReadsAs(text, { ...user, config: mergePatch(user.config, patch) }, env);
    await copyFile(file, backup, constants.COPYFILE_EXCL);
    await replaceFile(file, text);
    return backup;
  } catch (cause) {
    const hint = 'The file is as it was. Make the change shown above by hand.';
    throw new ClawproofError('config', `cannot patch ${configFile}: ${messageOf(cause)}`, { hint, cause });
  }
}

/** Throws unless `text`, in the place of the user's file, would give the configuration that was proved. */
export async function checkReadsAs(text: string, proved: UserConfig, env: NodeJS.ProcessEnv): Promise<void> {
  // Includes are found from the name that OpenClaw opens, which may be a link to the file.
  const trial = `${proved.state.configFile}.${process.pid}.check`;
  try {
    await writeFile(trial, text, { mode: 0o600, flag: 'wx' });
    const { config } = await readUserConfig({ ...proved.state, configFile: trial }, env);
    if (isDeepStrictEqual(withoutRepeats(config), withoutRepeats(proved.config))) return;
    throw new Error('it has changed since it was read, or an $include keeps the patch from having its effect');
  } finally {
    await rm(trial, { force: true });
  }
}

/** OpenClaw joins a list to the included list of the same name, so a name can come out twice. */
function withoutRepeats(config: JsonObject): unknown {
  return JSON.parse(
    JSON.stringify(config, (_key, value: unknown) => (Array.isArray(value) ? [...new Set(value)] : value)),
  );
}
