/**
 * Makes a proved plan in the owner's state directory, and takes it back. In both directions one rename of
 * `openclaw.json` is the switch: all other files are written before it or removed after it, and have no effect alone.
 * A journal is written first, so that the next run can clear away what an interrupted one left.
 */
import { createHash } from 'node:crypto';
import { constants, existsSync } from 'node:fs';
import { copyFile, readdir, readFile, realpath, rm, rmdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { editConfigText } from '../../config/json5-edit.ts';
import { ClawproofError, messageOf } from '../../core/errors.ts';
import { type JsonObject, mergePatch, parseJson } from '../../core/json.ts';
import { guardPaths, writeStored } from '../../guard/session/storage.ts';
import type { State } from '../../openclaw/copy/state.ts';
import type { UserConfig } from '../../openclaw/copy/user-config.ts';
import { backupName, enablingPatch, readWritten, replaceFile } from '../../openclaw/guard/config-edit.ts';
import { type ProvedGuard, stageGuard } from '../../openclaw/guard/install.ts';
import { checkReadsAs } from '../fix-apply.ts';

const JOURNAL = 'clawproof-protect.json';

const changeSchema = z.object({
  /** The backup's name. It lies beside the configuration. */
  backup: z.string().refine((name) => name === basename(name)),
  /** Digests of the configuration's bytes. */
  before: z.string(),
  after: z.string(),
  /** Set if the guard was added. `found` is what its folder held already, and `policy` the digest of a policy put there. */
  guard: z.object({ found: z.array(z.string()).optional(), policy: z.string().optional() }).optional(),
});
const journalSchema = z.object({ format: z.literal(1), changes: z.array(changeSchema) });
type Change = z.infer<typeof changeSchema>;

export interface Protection {
  patch: JsonObject;
  /** Undefined where no guard is to be added. */
  guard: ProvedGuard | undefined;
}

function digestOf(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}

async function digestOfFile(file: string): Promise<string | undefined> {
  return existsSync(file) ? digestOf(await readFile(file)) : undefined;
}

/** Oldest first. */
async function readJournal({ dir }: State): Promise<Change[]> {
  const file = join(dir, JOURNAL);
  if (!existsSync(file)) return [];
  const parsed = journalSchema.safeParse(parseJson(await readFile(file, 'utf8')));
  if (parsed.success) return parsed.data.changes;
  throw new ClawproofError('config', `${file} is damaged, or is from a later Clawproof`, {
    hint: 'Remove it. The earlier configuration is in the backup beside openclaw.json.',
  });
}

async function writeJournal({ dir }: State, changes: Change[]): Promise<void> {
  if (changes.length > 0) writeStored(join(dir, JOURNAL), JSON.stringify({ format: 1, changes }));
  else await rm(join(dir, JOURNAL), { force: true });
}

function backupOf({ configFile }: State, { backup }: Change): string {
  return join(dirname(configFile), backup);
}

/** Removes the drafts of a process that was killed. They are named `FILE.PID.new` or `FILE.PID.check`. */
async function removeDrafts({ dir, configFile }: State): Promise<void> {
  for (const file of new Set([configFile, await realpath(configFile), join(dir, JOURNAL)])) {
    const prefix = `${basename(file)}.`;
    const isDraft = (name: string): boolean =>
      name.startsWith(prefix) && /^\d+\.(?:new|check)$/.test(name.slice(prefix.length));
    for (const name of (await readdir(dirname(file))).filter(isDraft)) await rm(join(dirname(file), name));
  }
}

/** Keeps what was there before, and what is the owner's: the log, old versions of their files, and an edited policy. */
async function removeGuard({ dir }: State, { found, policy }: NonNullable<Change['guard']>): Promise<string[]> {
  const paths = guardPaths(dir);
  if (!existsSync(paths.root)) return [];
  const isEdited = policy !== undefined && (await digestOfFile(paths.policy)) !== policy;
  const owners = [paths.audit, paths.undo, ...(isEdited ? [paths.policy] : [])].filter(existsSync);
  for (const name of await readdir(paths.root)) {
    const path = join(paths.root, name);
    if (!found?.includes(name) && !owners.includes(path)) await rm(path, { recursive: true, force: true });
  }
  if (!found && owners.length === 0) await rmdir(paths.root);
  return owners.filter((path) => !found?.includes(basename(path)));
}

/** Whether the latest change is not in force: it was interrupted before its switch, or has been switched back. */
export async function isUnfinished(state: State): Promise<boolean> {
  const latest = (await readJournal(state)).at(-1);
  return latest !== undefined && (await digestOfFile(state.configFile)) === latest.before;
}

/** Clears an unfinished change away. Returns the guard's files that were kept, or undefined if there was none. */
export async function clearUnfinished(state: State): Promise<string[] | undefined> {
  await removeDrafts(state);
  if (!(await isUnfinished(state))) return undefined;
  const changes = await readJournal(state);
  const latest = changes.at(-1)!;
  const kept = latest.guard ? await removeGuard(state, latest.guard) : [];
  await rm(backupOf(state, latest), { force: true });
  await writeJournal(state, changes.slice(0, -1));
  return kept;
}

/** The text of the protected configuration. Throws unless it reads as the one that was proved. */
async function protectedText(user: UserConfig, { patch, guard }: Protection, env: NodeJS.ProcessEnv): Promise<string> {
  const { configFile, dir } = user.state;
  const { text, data } = await readWritten(configFile);
  const withGuard = (config: JsonObject): JsonObject =>
    guard ? mergePatch(patch, enablingPatch(config, guardPaths(dir).plugin, user.config)) : patch;
  const edited = editConfigText(text, withGuard(data), configFile);
  await checkReadsAs(edited, { ...user, config: mergePatch(user.config, withGuard(user.config)) }, env);
  return edited;
}

async function switchOn(user: UserConfig, protection: Protection, env: NodeJS.ProcessEnv): Promise<string> {
  const { state } = user;
  const paths = guardPaths(state.dir);
  const before = digestOf(await readFile(state.configFile));
  const text = await protectedText(user, protection, env);

  const earlier = await readJournal(state);
  const backup = backupName(state.configFile);
  const found = existsSync(paths.root) ? await readdir(paths.root) : undefined;
  const change = { backup: basename(backup), before, after: digestOf(text), guard: protection.guard && { found } };
  await writeJournal(state, [...earlier, change]);
  await copyFile(state.configFile, backup, constants.COPYFILE_EXCL);
  if (protection.guard) {
    await stageGuard(user, protection.guard);
    await writeJournal(state, [...earlier, { ...change, guard: { found, policy: await digestOfFile(paths.policy) } }]);
  }
  if ((await digestOfFile(state.configFile)) !== before) throw new Error('it has changed since it was read');
  await replaceFile(state.configFile, text);
  return backup;
}

/** `user` is the configuration on which the plan was proved. Returns the backup's path. */
export async function applyProtection(
  user: UserConfig,
  protection: Protection,
  env: NodeJS.ProcessEnv,
): Promise<string> {
  try {
    return await switchOn(user, protection, env);
  } catch (cause) {
    await clearUnfinished(user.state).catch(() => undefined);
    const message = `cannot change ${user.state.configFile}: ${messageOf(cause)}`;
    throw new ClawproofError('config', message, { hint: 'Your set-up is as it was.', cause });
  }
}

/** Takes the latest change back. Returns the guard's files that were kept, or undefined if there is nothing to undo. */
export async function undoProtection(state: State): Promise<string[] | undefined> {
  const unfinished = await clearUnfinished(state);
  const latest = (await readJournal(state)).at(-1);
  if (unfinished || !latest) return unfinished;
  const backup = backupOf(state, latest);
  const byHand = latest.guard ? '`clawproof guard uninstall` takes out the guard and keeps the rest. ' : '';
  if ((await digestOfFile(backup)) !== latest.before) {
    throw new ClawproofError('config', `the backup ${backup} is missing or has changed, so nothing was undone`, {
      hint: `${byHand}Change the settings back by hand.`,
    });
  }
  if ((await digestOfFile(state.configFile)) !== latest.after) {
    const message = `${state.configFile} has been edited since it was protected. Undoing would lose that, so nothing was undone`;
    const hint = `${byHand}To give up the later edits too, copy ${backup} over the file, and run this again.`;
    throw new ClawproofError('config', message, { hint });
  }
  await replaceFile(state.configFile, await readFile(backup));
  return clearUnfinished(state);
}
