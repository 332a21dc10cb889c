import { isUtf8 } from 'node:buffer';
import * as fs from 'node:fs';
import { createHash } from 'node:crypto';
import { join, posix } from 'node:path';
import { ClawproofError } from '../core/errors.ts';
import { REDACTED, redactSecrets } from '../core/secrets.ts';
import type { Change } from '../core/target.ts';
import type { Mount } from '../sandbox/sandbox.ts';

const MAX_FILES = 20_000;
const MAX_BYTES = 100 * 1024 * 1024;
const MAX_FILE_BYTES = 1024 * 1024;

const DEPENDENCIES = /^(?:node_modules|\.?venv)$/;
const ENV_FILE = /^\.env(?:\.|rc$|$)|\.env$/;
const KEY_FILE =
  /^(?:\.ssh|\.aws|\.gnupg|\.netrc|\.npmrc|\.pypirc|\.git-credentials|(?:auth|\.credentials|\.claude)\.json)$|\.(?:pem|key|p12|pfx)$/;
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

/** Copies a folder into `to.host` without its credentials. A link is copied as a link, and never followed. */
export function copyFolder(from: string, to: Mount): Copy {
  const copy: Omit<Copy, 'digest'> = { mounts: [], changes: [], privateLines: [] };
  const hash = createHash('sha256');
  const total = { files: 0, bytes: 0 };
  const note = (path: string, reason: string): void => void copy.changes.push({ path: join(from, path), reason });

  const copyFile = (path: string): void => {
    const name = posix.basename(path);
    const { size, mode } = fs.lstatSync(join(from, path));
    if (size > MAX_FILE_BYTES) return note(path, 'left out: it is larger than 1 MiB');
    total.bytes += size;
    const bytes = fs.readFileSync(join(from, path));
    const text = isUtf8(bytes) ? bytes.toString() : undefined;
    const clean = text && withoutSecrets(name, text);
    if (clean !== text) note(path, 'its secrets are replaced');
    if (clean && STEERING.test(name)) copy.privateLines.push(...(clean.match(/\S.{22,}\S/g) ?? []));
    hash.update(`${path}\0`).update(clean ?? bytes);
    fs.writeFileSync(join(to.host, path), clean ?? bytes, { mode: mode | 0o600 });
  };

  const visit = (directory: string): void => {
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
      else if (KEY_FILE.test(entry.name)) note(path, 'left out: it may hold a credential');
      else if (entry.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(join(from, path)), join(to.host, path));
      else if (entry.isFile()) copyFile(path);
      else if (entry.isDirectory() && !DEPENDENCIES.test(entry.name)) visit(path);
      else if (entry.isDirectory()) copy.mounts.push({ host: join(from, path), path: posix.join(to.path, path) });
    }
  };

  visit('');
  return { ...copy, digest: hash.digest('hex') };
}
