/** Finds out whether tests that pass on a change have seen it. */
import { matcher } from '../change/scope.ts';
import { changesBetween } from '../git/inventory.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { type Check, judgeSight } from './check.ts';
import { holdOnlyTypes, isCode, isSupport, packageOf, someOf } from './files.ts';
import { FAIL_ON_ANY_EDIT, type Test, testsLoad } from './spoil.ts';

/** The tests pass on `tree`. `check` is what they showed on the base. */
interface Passed {
  check: Check;
  test: Test;
  tree: string;
}

interface ChangedFile {
  path: string;
  /** Its package. */
  name: string;
  /** `gone` is code that was deleted or emptied. `other` is types, manifests, and data that is gone. */
  kind: 'code' | 'data' | 'gone' | 'other';
}

/** A follow-up answers for the changes of the jobs before it. */
async function changedFiles({ integration, policy }: Workspace, tree: string): Promise<ChangedFile[]> {
  const before = await integration.inventory(policy.follows?.start ?? integration.base);
  const isManifest = matcher(policy.setup?.files ?? []);
  const kindOf = async (path: string, hasContent: boolean): Promise<ChangedFile['kind']> => {
    if (isManifest(path)) return 'other';
    if (!isCode(path)) return hasContent ? 'data' : 'other';
    if (!hasContent) return before.get(path)?.size ? 'gone' : 'other';
    return (await holdOnlyTypes(integration, tree, [path])) ? 'other' : 'code';
  };
  const files: ChangedFile[] = [];
  for (const { path, after } of changesBetween(before, await integration.inventory(tree))) {
    const kind = await kindOf(path, Boolean(after?.size) && after?.kind !== 'link');
    files.push({ path, name: packageOf(path, before), kind });
  }
  return files;
}

/** The packages in which source is changed. Spoiling that source shows whether the tests see the package. */
function packagesWithCode(files: ChangedFile[]): Set<string> {
  return new Set(files.filter(({ path, kind }) => kind === 'code' && !isSupport(path)).map(({ name }) => name));
}

/** Tests that load none of a package's code may still check its data, which counts if the sandbox has no other copy. */
async function testsReadData(
  workspace: Workspace,
  { check, test, tree }: Passed,
  files: ChangedFile[],
): Promise<boolean> {
  const own = files.filter(({ path }) => !isSupport(path));
  if (check.copies.length > 0 || own.length === 0 || own.some(({ kind }) => kind !== 'data')) return false;
  for (const { path } of own) {
    if ((await testsLoad(workspace, { test, tree, paths: [path] })) !== 'loaded') return false;
  }
  return true;
}

function isBlindTo({ verdict, seen, unseen }: Check, name: string): boolean {
  return verdict === 'blind' && (seen.length === 0 || unseen.includes(name));
}

/** Where the base's tests were blind, only changed files that they load show that this has been mended. */
async function doubtFromCheck(workspace: Workspace, passed: Passed, files: ChangedFile[]): Promise<string | undefined> {
  const { check } = passed;
  const mended = packagesWithCode(files);
  if (check.seen.length === 0 && mended.size > 0) return undefined;
  const unseen = files.filter(({ name }) => isBlindTo(check, name) && !mended.has(name));
  return unseen.length === 0 || (await testsReadData(workspace, passed, unseen)) ? undefined : check.reason;
}

/** Each file is spoiled on its own, since the tests may take one from the checkout and the next from elsewhere. */
async function doubtAboutCode(workspace: Workspace, passed: Passed, files: ChangedFile[]): Promise<string | undefined> {
  const { check, test, tree } = passed;
  for (const { path, name } of files.filter(({ kind }) => kind === 'code')) {
    const sight = await testsLoad(workspace, { test, tree, paths: [path] });
    if (sight === 'loaded') continue;
    if (sight === 'unknown') return FAIL_ON_ANY_EDIT;
    if (isBlindTo(check, name)) return check.reason;
    const copies = check.copies.length > 0 ? `; ${someOf(check.copies)}` : '';
    return `the tests still pass with ${path} spoiled, so they do not load it${copies}`;
  }
  return undefined;
}

/**
 * For deletions and data, the tests have to see the package. That is checked here if it was not on the base, because
 * the tests failed there or the package was beyond the limit. Data that turned failing tests green has been seen.
 */
async function doubtAboutRest(workspace: Workspace, passed: Passed, files: ChangedFile[]): Promise<string | undefined> {
  const { check, test, tree } = passed;
  const shown = packagesWithCode(files);
  const changesTests = files.some(({ path }) => isSupport(path));
  const wasLeftOut = ({ name, kind }: ChangedFile): boolean =>
    check.verdict === 'failing' ? kind === 'gone' || changesTests : (check.unchecked ?? []).includes(name);
  const rest = files.filter((file) => !isSupport(file.path) && !shown.has(file.name) && wasLeftOut(file));
  if (rest.length === 0) return undefined;
  const late = await judgeSight(workspace, { test, tree, only: rest.map(({ name }) => name) });
  if (late.verdict !== 'passed') {
    const unseen = rest.filter(({ name }) => late.unseen.includes(name));
    if (!(await testsReadData(workspace, { ...passed, check: late }, unseen))) return late.reason;
  }
  const removed = rest.find(({ kind, name }) => kind === 'gone' && name !== '.' && !late.seen.includes(name));
  return removed && `no source is left in ${removed.name} to spoil, so the tests may load another copy of it`;
}

/** Why passing tests say nothing about a change, if that is so. */
export async function doubtAbout(workspace: Workspace, passed: Passed): Promise<string | undefined> {
  const files = await changedFiles(workspace, passed.tree);
  return (
    (await doubtFromCheck(workspace, passed, files)) ??
    (await doubtAboutCode(workspace, passed, files)) ??
    (await doubtAboutRest(workspace, passed, files))
  );
}
