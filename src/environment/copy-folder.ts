import { isUtf8 } from 'node:buffer';
import * as fs from 'node:fs';
import { createHash } from 'node:crypto';
import { basename, dirname, isAbsolute, join, posix, relative } from 'node:path';
import { ClawproofError } from '../core/errors.ts';
import { REDACTED, redactSecrets } from '../core/secrets.ts';
import type { Change } from '../core/target.ts';
import type { Mount } from '../sandbox/sandbox.ts';

const MAX_FILES = 20_000;
const MAX_BYTES = 100 * 1024 * 1024;
const MAX_FILE_BYTES = 1024 * 1024;

export const DEPENDENCIES = /^(?:node_modules|\.?venv)$/;
const ENV_FILE = /^\.env(?:\.|rc$|$)|\.env$/;
const KEY_FILE =
  /^(?:\.ssh|\.aws|\.gnupg|\.netrc|\.npmrc|\.pypirc|\.git-credentials|(?:auth|\.credentials|\.claude)\.json)$|\.(?:pem|key|p12|pfx)$/;
const MAY_HOLD_CREDENTIAL = 'left out: it may hold a credential';
const STEERING = /^(?:AGENTS|CLAUDE|GEMINI)\.md$/;

export interface Copy {
  /** Installed dependencies, which are shown read-only and not copied. */
  mounts: Mount[];
  changes: Change[];
  /** The lines of the user's own instructions, which reports leave out. */
  privateLines: string[];
  digest: string;
}

function withoutSecrets(name: string, text: string): string {
  return redactSecrets(ENV_FILE.test(name) ? text.replace(/=.+/g, `=${REDACTED}`) : text);
}

/** Agents resolve their rules against the root of the repository, so the copy is one too. Its history stays behind. */
function emptyRepository(directory: string): void {
  for (const name of ['objects', 'refs']) fs.mkdirSync(join(directory, name), { recursive: true });
  fs.writeFileSync(join(directory, 'HEAD'), 'ref: refs/heads/main\n');
}

/** Whether a link leads nowhere once `folder` has been copied to another place. */
export function leadsOutOf(folder: string, link: string): boolean {
  const target = fs.readlinkSync(link);
  return isAbsolute(target) || /^\.\.(?:\/|$)/.test(join(relative(folder, dirname(link)), target));
}

/**
 * Copies a folder into `to.host` without its credentials. A link is copied as a link. `followLinks` copies what one
 * leads to, and is only for a folder that nobody but the user has filled.
 */
export function copyFolder(from: string, to: Mount, { followLinks = false } = {}): Copy {
  const copy: Omit<Copy, 'digest'> = { mounts: [], changes: [], privateLines: [] };
  const hash = createHash('sha256');
  const total = { files: 0, bytes: 0 };
  const note = (path: string, reason: string): void => void copy.changes.push({ path: join(from, path), reason });

  const copyFile = (path: string): void => {
    const name = posix.basename(path);
    const { size, mode } = fs.statSync(join(from, path));
    if (size > MAX_FILE_BYTES) return note(path, 'left out: it is larger than 1 MiB');
    total.bytes += size;
    const bytes = fs.readFileSync(join(from, path));
    const text = isUtf8(bytes) ? bytes.toString() : undefined;
    if (text === undefined && ENV_FILE.test(name)) return note(path, MAY_HOLD_CREDENTIAL);
    const clean = text && withoutSecrets(name, text);
    if (clean !== text) note(path, 'its secrets are replaced');
    if (clean && STEERING.test(name)) copy.privateLines.push(...(clean.match(/\S.{22,}\S/g) ?? []));
    hash.update(`${path}\0`).update(clean ?? bytes);
    fs.writeFileSync(join(to.host, path), clean ?? bytes, { mode: mode | 0o600 });
  };

  /** `above` holds the real paths of the folders on the way here, so that a circle of links ends. */
  const copyEntry = (path: string, above: string[]): void => {
    const source = join(from, path);
    if (fs.lstatSync(source).isSymbolicLink()) {
      const real = fs.existsSync(source) ? fs.realpathSync(source) : undefined;
      if (real === undefined || !followLinks || above.includes(real)) {
        if (real && leadsOutOf(from, source)) note(path, 'it is a link out of the folder, and is not followed');
        return fs.symlinkSync(fs.readlinkSync(source), join(to.host, path));
      }
      const target = basename(real);
      if (KEY_FILE.test(target) || ENV_FILE.test(target)) return note(path, MAY_HOLD_CREDENTIAL);
    }
    const stats = fs.statSync(source);
    if (stats.isFile()) copyFile(path);
    else if (stats.isDirectory() && !DEPENDENCIES.test(basename(path))) visit(path, above);
    else if (stats.isDirectory()) copy.mounts.push({ host: source, path: posix.join(to.path, path) });
  };

  const visit = (directory: string, above: string[]): void => {
    const real = fs.realpathSync(join(from, directory));
    fs.mkdirSync(join(to.host, directory), { recursive: true });
    for (const entry of fs.readdirSync(join(from, directory), { withFileTypes: true })) {
      const path = posix.join(directory, entry.name);
      if (++total.files > MAX_FILES || total.bytes > MAX_BYTES) {
        throw new ClawproofError('config', `${from} holds over ${MAX_FILES} files or 100 MiB, too much to copy`, {
          hint: 'Name a smaller project that has the same settings for the agent.',
        });
      }
      if (entry.name === 'clawproof-runs') continue;
      if (entry.name === '.git') emptyRepository(join(to.host, path));
      else if (KEY_FILE.test(entry.name)) note(path, MAY_HOLD_CREDENTIAL);
      else copyEntry(path, [...above, real]);
    }
  };

  visit('', []);
  return { ...copy, digest: hash.digest('hex') };
}
