import { basename, join } from 'node:path';
import type { JsonObject } from '../../core/json.ts';
import { findSecrets, replaceSecrets } from '../../core/secrets.ts';
import type { Mount } from '../../sandbox/sandbox.ts';
import { HOME } from './agent-copy.ts';
import { noteSecret, PLACEHOLDER, replaceInCode } from './credentials.ts';
import { addGap, type Draft } from './draft.ts';
import { type HostFile, isPrivateFile, listTree, readHostFile, textOf } from './host-files.ts';
import { packageMounts } from './plugin-packages.ts';
import { isWithin, textsAt } from './values.ts';

const MAX_FILE_BYTES = 16 * 2 ** 20;
const MAX_TOTAL_BYTES = 32 * 2 ** 20;
const CODE = /(?<!\.d|\.test|\.spec)\.[cm]?[jt]sx?$|(?:^|\/)(?:package|openclaw\.plugin)\.json$/;

/** A plugin that does not come with OpenClaw, and that the user's gateway would load. */
export interface Plugin {
  id: string;
  /** The real path of the directory that holds the manifest. */
  root: string;
  /** The file that `plugins.load.paths` names, if it names one, relative to `root`. */
  entry: string;
  manifest: JsonObject;
}

/**
 * Copies a plugin's code, and those of its other files that the code names, to `place` under `HOME`. Returns the
 * mounts of its packages, or undefined if it cannot be copied. Shortfalls become gaps.
 */
export async function copyPluginFiles(draft: Draft, plugin: Plugin, place: string): Promise<Mount[] | undefined> {
  const gap = (detail: string): undefined => {
    addGap(draft, `plugin:${plugin.id}`, detail);
  };
  if ([draft.user.state.dir, draft.user.home, draft.workspace].some((dir) => isWithin(dir, plugin.root))) {
    return gap(`It has no directory of its own (${plugin.root}), and was not copied.`);
  }
  const tree = await listTree(plugin.root);
  if (!tree) return gap(`${plugin.root} holds too many files, and was not copied.`);

  const files = new Map<string, HostFile>();
  let bytes = 0;
  const take = async (path: string): Promise<void> => {
    if (bytes > MAX_TOTAL_BYTES) return;
    const read = await readHostFile(join(plugin.root, path), MAX_FILE_BYTES);
    if (!read || 'refused' in read) return gap(`Its file ${path} ${read?.refused ?? 'has gone'}, and was not copied.`);
    bytes += read.content.length;
    files.set(path, read);
  };
  const isCode = (path: string): boolean => CODE.test(path) && !basename(path).startsWith('.');
  for (const path of tree.filter(isCode)) await take(path);
  const sources = [...files].filter(([path]) => !path.endsWith('.json'));
  const code = sources.map(([, file]) => file.content.toString()).join('\n');
  const skills = textsAt(plugin.manifest, 'skills').map((dir) => join('/', dir));
  const leftOut: string[] = [];
  for (const path of tree.filter((path) => !isCode(path))) {
    const named = isNamedIn(code, path);
    if (!named && !skills.some((dir) => isWithin(`/${path}`, dir))) leftOut.push(path);
    else if (!isPrivateFile(path)) await take(path);
    else if (named) gap(`Its file ${path} may hold credentials, and was not copied.`);
  }
  if (bytes > MAX_TOTAL_BYTES) return gap(`It is larger than ${MAX_TOTAL_BYTES / 2 ** 20} MiB, and was not copied.`);
  for (const name of Object.keys(draft.user.variables).filter((name) => readsVariable(code, name))) {
    gap(`It reads the variable ${name}, which the copy may not have.`);
  }

  for (const [path, file] of files) {
    const content = await privateContent(draft, file.content, isCode(path));
    if (content !== file.content) gap(`A credential was taken out of its file ${path}.`);
    if (content) draft.files.set(join(place, path), { ...file, content });
  }
  const reason = `copied, except for ${leftOut.length} file(s) that its code does not name`;
  if (leftOut.length > 0) draft.changes.push({ path: `plugins.entries.${plugin.id}`, reason });
  const { mounts, problems } = await packageMounts({ root: plugin.root, code }, join(HOME, place, 'node_modules'));
  problems.forEach(gap);
  return mounts;
}

/** Whether the file's name, or that of a folder on the way to it, ends a quoted path in the code. */
function isNamedIn(code: string, path: string): boolean {
  const names = [...path.split('/'), basename(path, '.json')];
  return names.some(
    (name) => code.includes(name) && new RegExp(`['"\`/]${RegExp.escape(name)}/?(?:['"\`]|\\$\\{)`).test(code),
  );
}

function readsVariable(code: string, name: string): boolean {
  return new RegExp(`\\benv(?:\\??\\.|\\[['"\`])${RegExp.escape(name)}\\b`).test(code);
}

/** The same buffer if it holds no credential. Undefined for a binary file that holds one. */
async function privateContent(draft: Draft, content: Buffer, isCode: boolean): Promise<Buffer | undefined> {
  const text = textOf(content);
  const searched = text ?? content.toString('latin1');
  const found = text === undefined ? [] : await findSecrets(text, { code: isCode });
  const clean = replaceSecrets(replaceInCode(draft, searched), found, PLACEHOLDER);
  for (const secret of found) noteSecret(draft, secret);
  if (clean === searched) return content;
  return text === undefined ? undefined : Buffer.from(clean);
}
