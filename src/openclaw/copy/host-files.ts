import { constants, type Dirent } from 'node:fs';
import { open, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type JsonObject, parseJson, valueAt } from '../../core/json.ts';
import { readTextFile } from '../../config/yaml-file.ts';
import { objectAt } from './values.ts';

const MAX_DEPTH = 12;
const MAX_ENTRIES = 20_000;
const CREDENTIAL_FILE =
  /^\.env|\.(?:env|pem|key|p12|pfx|jks|kdbx|gpg|sqlite3?|db|log)$|^id_(?:rsa|dsa|ecdsa|ed25519)|(?:^|[._-])(?:auth|oauth|creds|credentials?|secrets?|tokens?|cookies?|passwords?|keys?|account)(?:[._-].*)?\.(?:json5?|ya?ml|toml|ini|txt)$|^(?:credentials?|secrets?|tokens?|password)$/i;

export interface HostFile {
  content: Buffer;
  executable: boolean;
}

/** Why a file was not read, in words that follow its name. */
export interface Refusal {
  refused: string;
}

/** Empty where there is no such directory. Sorted by name. */
export async function listDirectory(dir: string): Promise<Dirent[]> {
  const entries = await readdir(dir, { withFileTypes: true }).catch(() => []);
  return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** For files that are consulted and not copied. Empty where the file is missing or is not a JSON object. */
export async function readJsonFile(dir: string, name: string): Promise<JsonObject> {
  return objectAt(parseJson(await readTextFile(join(dir, name)).catch(() => '')));
}

/** Reads a regular file, never through a link in its last part. Undefined where there is none. */
export async function readHostFile(file: string, maxBytes: number): Promise<HostFile | Refusal | undefined> {
  try {
    await using handle = await open(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const stats = await handle.stat();
    if (!stats.isFile()) return { refused: 'is not a regular file' };
    if (stats.nlink > 1) return { refused: 'is a hard link' };
    if (stats.size > maxBytes) return { refused: `is larger than ${maxBytes / 2 ** 20} MiB` };
    return { content: await handle.readFile(), executable: (stats.mode & 0o100) !== 0 };
  } catch (error) {
    const code = valueAt(error, 'code');
    if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
    return { refused: code === 'ELOOP' ? 'is a link' : `cannot be read (${String(code)})` };
  }
}

/**
 * The relative paths of everything under `root` that is not a directory, links included and not followed.
 * Hidden directories and `node_modules` are not entered. Undefined for a tree that is too large or too deep.
 */
export async function listTree(root: string): Promise<string[] | undefined> {
  const paths: string[] = [];
  const pending = [''];
  for (const dir of pending) {
    for (const entry of await listDirectory(join(root, dir))) {
      if (entry.name === 'node_modules') continue;
      if (!entry.isDirectory()) paths.push(join(dir, entry.name));
      else if (!entry.name.startsWith('.')) pending.push(join(dir, entry.name));
    }
    if (paths.length + pending.length > MAX_ENTRIES || dir.split('/').length > MAX_DEPTH) return undefined;
  }
  return paths;
}

/** Whether a file, or a folder on the way to it, is named like a store of credentials or of private records. */
export function isPrivateFile(path: string): boolean {
  return path.split('/').some((name) => name.startsWith('.') || CREDENTIAL_FILE.test(name));
}

/** Undefined for a binary file. Bytes that are not UTF-8 are read as Latin-1, so that they can still be searched. */
export function textOf(content: Buffer): string | undefined {
  const mark = content.subarray(0, 2).toString('hex');
  if (mark === 'fffe' || mark === 'feff')
    return new TextDecoder(mark === 'fffe' ? 'utf-16le' : 'utf-16be').decode(content);
  if (content.includes(0)) return undefined;
  const text = content.toString('utf8');
  return Buffer.from(text).equals(content) ? text : content.toString('latin1');
}
