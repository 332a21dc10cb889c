/** Shows, with no model, that a project's tests run in the sandbox, pass, and see the checkout. */
import { basename, join } from 'node:path';
import { matcher, writableBy } from '../change/scope.ts';
import { directoriesOf, type Inventory } from '../git/inventory.ts';
import { type CommandResult, endOf, lacksProgram } from '../workspace/command.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { type Copy, findCopies } from './copies.ts';
import { holdOnlyTypes, isCode, isSupport, packageOf, someOf } from './files.ts';
import { FAIL_ON_ANY_EDIT, runTests, type Sight, type Test, testsLoad } from './spoil.ts';

const MAX_PACKAGES = 12;
const MISSING_MODULE = /(?:No module named|Cannot find (?:package|module)) '?(@[\w.-]+\/[\w.-]+|\w[\w-]*)/;
const MANIFEST = /^(package\.json|pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt)$/;

export interface Check {
  /**
   * `failing`: the tests run and fail, which a job may mend. `blind`: they pass on spoiled source.
   * `miswired`: blind to files of which a mount holds a copy. `broken`: they cannot run.
   */
  verdict: 'passed' | 'untested' | 'failing' | 'blind' | 'miswired' | 'broken';
  reason?: string | undefined;
  /** The packages whose source the tests were seen to load, and not to load. `.` is the top of the repository. */
  seen: string[];
  unseen: string[];
  /** The packages beyond the limit. A job that changes one of them has it spoiled then. */
  unchecked?: string[] | undefined;
  /** Other copies of the source that the sandbox holds. */
  copies: string[];
}

export function stopped(verdict: Check['verdict'], reason: string): Check {
  return { verdict, reason, seen: [], unseen: [], copies: [] };
}

/** The source that a job may write. Where it has none: any code, or else any file. */
function filesToSpoil({ policy }: Workspace, files: Inventory): Inventory {
  const [mayWrite, isManifest] = [writableBy(policy), matcher(policy.setup?.files ?? [])];
  const writable = [...files].filter(([path, { kind }]) => kind !== 'link' && mayWrite(path) && !isManifest(path));
  const own = writable.filter(([path]) => !isSupport(path));
  const code = (entries: typeof writable): typeof writable => entries.filter(([path]) => isCode(path));
  return new Map([code(own), code(writable), own].find((entries) => entries.length > 0) ?? writable);
}

/** A module that the tests lack and that no change could supply, since it is one of the project's dependencies. */
async function missingDependency(workspace: Workspace, test: Test, log: string): Promise<string | undefined> {
  const { integration, policy } = workspace;
  const name = MISSING_MODULE.exec(log)?.[1];
  if (name === undefined) return undefined;
  const paths = [...(await integration.inventory(integration.base)).keys()];
  if ([...paths, ...directoriesOf(paths)].some((path) => basename(path).split('.')[0] === name)) return undefined;
  const reliesOnMounts = !policy.setup && policy.mounts.length > 0;
  if (reliesOnMounts || test.command.join(' ').split(/\s+/).includes(name)) return name;
  for (const path of paths.filter((path) => MANIFEST.test(path))) {
    const words = (await integration.read(integration.base, path)).toLowerCase().split(/[^\w@/.-]+/);
    if (words.includes(name.toLowerCase())) return name;
  }
  return undefined;
}

async function explainFailure(workspace: Workspace, test: Test, result: CommandResult): Promise<Check> {
  const { integration, policy } = workspace;
  const [program = ''] = test.command;
  const path = join(program);
  const mayBeAdded =
    /^[^/].*\//.test(program) &&
    writableBy(policy)(path) &&
    !(await integration.inventory(integration.base)).has(path) &&
    (await integration.ignored([path])).size === 0;
  if (lacksProgram(result) && !mayBeAdded) {
    return stopped('broken', `the tests need a program that the sandbox lacks: ${endOf(result.log)}`);
  }
  const name = await missingDependency(workspace, test, result.log);
  if (name) return stopped('broken', `the tests need "${name}", which neither the set-up nor a mount provides`);
  return stopped('failing', `the tests fail on the base commit: ${endOf(result.log)}`);
}

/** Tests that pass on `tree`. `only` names the packages to spoil, in place of the first few. */
interface Inspection {
  test: Test;
  tree: string;
  only?: string[];
}

/** Spoils one package at a time, since each may be wired in its own way. Those that have copies go first. */
async function spoilPackages(
  workspace: Workspace,
  { test, tree, only }: Inspection,
  { files, source, copies }: { files: Inventory; source: string[]; copies: Copy[] },
): Promise<{ packages: { name: string; paths: string[]; sight: Sight }[]; unchecked: string[] }> {
  const copied = new Set(copies.flatMap(({ paths }) => paths));
  const ordered = source.toSorted((a, b) => Number(copied.has(b)) - Number(copied.has(a)));
  const all = [...Map.groupBy(ordered, (path) => packageOf(path, files))];
  const chosen = all.filter(([name], index) => only?.includes(name) ?? index < MAX_PACKAGES);
  const packages = [];
  for (const [name, paths] of chosen) {
    if (all.length > 1 && (await holdOnlyTypes(workspace.integration, tree, paths))) continue;
    const sight = await testsLoad(workspace, { test, tree, paths });
    // Loose files beside the packages, such as scripts, need no test.
    const isLoose =
      name === '.' && all.length > 1 && !paths.some((path) => copied.has(path) || /^(src|lib|app)\//.test(path));
    if (sight === 'loaded' || !isLoose) packages.push({ name, paths, sight });
  }
  return { packages, unchecked: all.filter((entry) => !chosen.includes(entry)).map(([name]) => name) };
}

export async function judgeSight(workspace: Workspace, inspection: Inspection): Promise<Check> {
  const files = await workspace.integration.inventory(inspection.tree);
  const source = filesToSpoil(workspace, files);
  if (source.size === 0) {
    return {
      ...stopped('blind', 'the base commit has no file that a job may write, so none was spoiled'),
      unseen: ['.'],
    };
  }
  const copies = await findCopies(workspace, source);
  const { packages, unchecked } = await spoilPackages(workspace, inspection, {
    files,
    source: [...source.keys()],
    copies,
  });
  if (packages.length === 0 && !inspection.only) {
    return { ...stopped('blind', 'the tests load none of the source that a job may write'), unseen: ['.'] };
  }
  const missed = packages.filter(({ sight }) => sight !== 'loaded');
  const found = {
    seen: packages.filter(({ sight }) => sight === 'loaded').map(({ name }) => name),
    unseen: missed.map(({ name }) => name),
    copies: copies.map(({ text }) => text),
    ...(unchecked.length > 0 && { unchecked }),
  };
  if (missed.length === 0) return { verdict: 'passed', ...found };
  const ignored = missed.flatMap(({ paths, sight }) => (sight === 'not loaded' ? paths : []));
  if (ignored.length === 0) return { verdict: 'blind', reason: FAIL_ON_ANY_EDIT, ...found };
  const culprits = copies.filter(({ paths }) => paths.some((path) => ignored.includes(path)));
  const cause = culprits.map(({ text }) => text).join('; ') || 'they load another copy, an old build, or none of it';
  const reason = `the tests still pass with ${someOf(ignored)} spoiled: ${cause}`;
  return { verdict: culprits.some(({ isMount }) => isMount) ? 'miswired' : 'blind', reason, ...found };
}

/** Checks the base commit of a workspace whose set-up is done. `log` is that of the unspoiled tests. */
export async function checkProject(workspace: Workspace): Promise<{ check: Check; log?: string }> {
  const { test } = workspace.policy;
  if (!test) return { check: stopped('untested', 'the project has no test command, or does not grant "test"') };
  const tree = workspace.integration.base;
  const result = await runTests(workspace, { test, tree });
  const check = await (result.status === 0
    ? judgeSight(workspace, { test, tree })
    : explainFailure(workspace, test, result));
  return { check, log: result.log };
}
