import { lstat, realpath } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import picomatch from 'picomatch';
import { findSecrets, replaceSecrets } from '../../core/secrets.ts';
import { HOME, WORKSPACE } from './agent-copy.ts';
import { noteSecret, PLACEHOLDER } from './credentials.ts';
import { addGap, type Draft, drop } from './draft.ts';
import { isPrivateFile, listDirectory, listTree, readHostFile, textOf } from './host-files.ts';
import { userPath } from './state.ts';
import { isOff, objectAt, textsAt } from './values.ts';

const STEERING_FILES = ['AGENTS.md', 'SOUL.md', 'IDENTITY.md', 'USER.md', 'MEMORY.md', 'TOOLS.md'];
const MAX_FILE_BYTES = 2 ** 20;
const MAX_TOTAL_BYTES = 16 * 2 ** 20;
const MAX_FILES = 2000;
const IN_WORKSPACE = relative(HOME, WORKSPACE);

interface Wanted {
  host: string;
  /** Under `HOME`. */
  path: string;
  /** The gap that its absence leaves. A skill's helper files leave none. */
  gap: string | undefined;
}

/** Copies steering files and skills with their secrets replaced. Returns the texts that the model may be shown. */
export async function copySteering(draft: Draft): Promise<string[]> {
  const wanted = [...(await steeringFiles(draft)), ...(await skillFiles(draft))];
  const taken: (Wanted & { text: string; executable: boolean })[] = [];
  let bytes = 0;
  for (const file of wanted) {
    const full = taken.length >= MAX_FILES || bytes > MAX_TOTAL_BYTES;
    const read = full ? { refused: 'is past the limit of the copy' } : await readHostFile(file.host, MAX_FILE_BYTES);
    if (!read) continue;
    const text = 'refused' in read ? undefined : textOf(read.content);
    if ('refused' in read || text === undefined) {
      leaveOut(draft, file, 'refused' in read ? read.refused : 'is not text');
      continue;
    }
    bytes += read.content.length;
    taken.push({ ...file, text, executable: read.executable });
    for (const secret of await findSecrets(text)) noteSecret(draft, secret);
  }
  return taken.flatMap(({ path, text, executable, gap }) => {
    const clean = replaceSecrets(text, draft.secrets, PLACEHOLDER);
    if (clean !== text) draft.changes.push({ path: `~/${path}`, reason: 'a credential was replaced by a placeholder' });
    draft.files.set(path, { content: Buffer.from(clean), executable });
    return gap ? [clean] : [];
  });
}

function leaveOut(draft: Draft, { host, path, gap }: Wanted, why: string): void {
  if (gap) addGap(draft, gap, `${host} ${why}, and was not copied.`);
  else draft.changes.push({ path: `~/${path}`, reason: `left out: it ${why}` });
}

async function steeringFiles(draft: Draft): Promise<Wanted[]> {
  const hook = objectAt(draft.user.config, 'hooks', 'internal', 'entries', 'bootstrap-extra-files');
  const patterns = isOff(hook)
    ? []
    : ['paths', 'patterns', 'files'].flatMap((key) => textsAt(hook, key)).filter(Boolean);
  const tree = patterns.length > 0 ? await listTree(draft.workspace) : [];
  if (!tree)
    addGap(draft, 'file:bootstrap-extra-files', 'The workspace is too large to search for more steering files.');
  const extra = (tree ?? []).filter(
    (path) => STEERING_FILES.includes(basename(path)) && picomatch.isMatch(path, patterns),
  );
  for (const name of ['BOOTSTRAP.md', 'BOOT.md', 'HEARTBEAT.md']) {
    if (!(await lstat(join(draft.workspace, name)).catch(() => undefined))) continue;
    draft.changes.push({ path: `~/${IN_WORKSPACE}/${name}`, reason: 'left out: it starts work of its own' });
  }
  return [...new Set([...STEERING_FILES, ...extra])].map((name) => ({
    host: join(draft.workspace, name),
    path: join(IN_WORKSPACE, name),
    gap: `file:${name}`,
  }));
}

/** Each root is a directory that the user named, and a path below it that has to be free of links. */
function skillRoots(draft: Draft): { base: string; below: string; path: string }[] {
  const { state, home, config } = draft.user;
  const extra = textsAt(config, 'skills', 'load', 'extraDirs').map((dir, index) => ({
    base: userPath(dir, home),
    below: '',
    path: `skills-${index + 1}`,
  }));
  drop(draft, 'skills.load.allowSymlinkTargets', 'left out: no link is copied');
  if (extra.length > 0) {
    objectAt(draft.config, 'skills', 'load').extraDirs = extra.map(({ path }) => join(HOME, path));
    draft.changes.push({ path: 'skills.load.extraDirs', reason: 'moved into the copy' });
  }
  const under = (base: string, place: string, ...belows: string[]): typeof extra =>
    belows.map((below) => ({ base, below, path: join(place, below) }));
  return [
    ...under(draft.workspace, IN_WORKSPACE, 'skills', '.agents/skills'),
    ...(state.dir === join(home, '.openclaw') ? under(home, '', '.agents/skills') : []),
    ...under(state.dir, '.openclaw', 'skills', `agents/${draft.agent.id}/agent/workshop-skills`),
    ...extra,
  ];
}

async function skillFiles(draft: Draft): Promise<Wanted[]> {
  const wanted: Wanted[] = [];
  for (const { base, below, path } of skillRoots(draft)) {
    const root = await realpath(join(base, below)).catch(() => undefined);
    if (root === undefined) continue;
    const linked = root !== join(await realpath(base), below);
    const tree = linked ? undefined : await listTree(root);
    if (!tree) {
      leaveOut(draft, { host: join(base, below), path, gap: 'skills' }, linked ? 'is a link' : 'holds too many files');
      continue;
    }
    const skills = tree.filter((file) => basename(file) === 'SKILL.md').map(dirname);
    for (const file of tree) {
      const host = join(root, file);
      const skill = skills.find((dir) => dir === '.' || file.startsWith(`${dir}/`));
      const isLinkedSkill = skill === undefined && (await listDirectory(host)).length > 0;
      const gap = `skill:${basename(isLinkedSkill ? host : dirname(host))}`;
      const entry = {
        host,
        path: join(path, file),
        gap: isLinkedSkill || basename(file) === 'SKILL.md' ? gap : undefined,
      };
      if (isLinkedSkill) leaveOut(draft, entry, 'is a link');
      else if (skill === undefined) continue;
      else if (isPrivateFile(relative(skill, file))) leaveOut(draft, entry, 'may hold credentials');
      else wanted.push(entry);
    }
  }
  return wanted.sort((a, b) => Number(!a.gap) - Number(!b.gap));
}
