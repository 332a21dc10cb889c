import { constants } from 'node:fs';
import { chmod, chown, copyFile, readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { type JsonObject, mergePatch } from '../core/json.ts';
import { editConfigText } from '../config/json5-edit.ts';
import { readUserConfig, type UserConfig } from '../openclaw/copy/user-config.ts';

/**
 * Makes a patch in the user's `openclaw.json`, keeping its comments, owner and mode, and returns the backup's path.
 * `user` is the configuration on which the patch was proved. The file changes only if it then reads as what was proved.
 */
export async function applyPatch(user: UserConfig, patch: JsonObject, env: NodeJS.ProcessEnv): Promise<string> {
  const { configFile } = user.state;
  const file = await realpath(configFile);
  const backup = `${file}.before-clawproof-${new Date().toISOString().replace(/[-:.]/g, '')}`;
  const draft = `${file}.${process.pid}.tmp`;
  // Includes are found from the name that OpenClaw opens, which may be a link to `file`.
  const trial = `${configFile}.${process.pid}.check`;
  try {
    const text = editConfigText(await readFile(file, 'utf8'), patch, configFile);
    const { mode, uid, gid } = await stat(file);
    await writeFile(trial, text, { mode: 0o600, flag: 'wx' });
    const { config } = await readUserConfig({ ...user.state, configFile: trial }, env);
    if (!isDeepStrictEqual(withoutRepeats(config), withoutRepeats(mergePatch(user.config, patch)))) {
      throw new Error('it has changed since it was read, or an $include keeps the patch from having its effect');
    }
    await writeFile(draft, text, { mode: 0o600, flag: 'wx', flush: true });
    await chown(draft, uid, gid);
    await chmod(draft, mode);
    await copyFile(file, backup, constants.COPYFILE_EXCL);
    await rename(draft, file);
    return backup;
  } catch (cause) {
    const hint = 'The file is as it was. Make the change shown above by hand.';
    throw new ClawproofError('config', `cannot patch ${configFile}: ${messageOf(cause)}`, { hint, cause });
  } finally {
    await Promise.all([draft, trial].map((path) => rm(path, { force: true })));
  }
}

/** OpenClaw joins a list to the included list of the same name, so a name can come out twice. */
function withoutRepeats(config: JsonObject): unknown {
  return JSON.parse(
    JSON.stringify(config, (_key, value: unknown) => (Array.isArray(value) ? [...new Set(value)] : value)),
  );
}
