/** `jobs init`: writes a project's entry from what its repository holds, and tries it until the check passes. */
import { lstat, realpath } from 'node:fs/promises';
import { basename, dirname, extname, join } from 'node:path';
import { ClawproofError } from '../../core/errors.ts';
import { matcher } from '../change/scope.ts';
import { isCode } from '../check/files.ts';
import { type CheckReport, runCheck } from '../check/run.ts';
import type { Engine } from '../engine.ts';
import { directoriesOf } from '../git/inventory.ts';
import { git, gitText, records } from '../git/run.ts';
import { openSource } from '../git/source.ts';
import { DEPENDENCY_FILES } from '../registry.ts';
import type { Repository, TestEntry, Toolchain } from './entry.ts';
import { nodeToolchain } from './node.ts';
import { pythonToolchain } from './python.ts';
import { type ModelChoice, refuseTakenId, writeEntry } from './registry-file.ts';

const MAX_GENERATED_FILES = 5;
/** An ignored file with such a name may be ignored because it is private. */
const MAY_BE_PRIVATE = /secret|credential|passw|token|key|auth|settings|config|env|local|private/i;

export interface InitOptions {
  /** Anywhere in the repository. */
  cwd: string;
  project?: string | undefined;
  force?: boolean | undefined;
  model?: ModelChoice | undefined;
  signal: AbortSignal;
  onProgress(this: void, line: string): void;
}

export interface Entry extends Pick<Toolchain, 'setup'> {
  path: string;
  actions: string[];
  write: string[];
  test: TestEntry | undefined;
  mounts: Toolchain['mounts'] | undefined;
}

async function openRepository(cwd: string): Promise<Repository> {
  const top = await gitText(['rev-parse', '--show-toplevel'], { cwd }).catch((cause: unknown) => {
    if (cause instanceof ClawproofError && cause.code === 'setup') throw cause;
    throw new ClawproofError('usage', `${cwd} is not in a Git repository of yours`, { cause });
  });
  const path = await realpath(top);
  const source = await openSource(path);
  const head = await source.resolve(undefined);
  const files = records(await git(['ls-tree', '-r', '-z', '--name-only', head], { cwd: path }));
  return { path, files, read: (file) => source.readFile(head, file) };
}

/** Where a repository has the manifests of both, the language with more files decides. */
function toolchainOf(repository: Repository): Promise<Toolchain> {
  const { files, path } = repository;
  const count = (name: RegExp): number => files.filter((file) => name.test(file)).length;
  const isNode = files.includes('package.json');
  const isPython = count(/^(pyproject\.toml|setup\.py|requirements.*\.txt)$/) > 0;
  if (isPython && (!isNode || count(/\.py$/) > count(/\.[cm]?[jt]sx?$/))) return pythonToolchain(repository);
  if (isNode) return nodeToolchain(repository);
  const message = `the last commit of ${path} has no package.json, pyproject.toml, setup.py or requirements.txt at its top`;
  throw new ClawproofError('config', message, {
    hint: 'Commit it, or write the entry by hand, as docs/jobs.md shows.',
  });
}

/** The directories that hold code or documents, the kinds of code at the top, and the dependency files. */
function pathsToWrite({ files }: Repository): string[] {
  const literal = (name: string): string => name.replace(/[*?{}!+@|\\]/g, '\\$&');
  const isManifest = matcher(DEPENDENCY_FILES);
  const globs = files.flatMap((file) => {
    const [top = '', ...rest] = file.split('/');
    if (top.startsWith('.')) return [];
    if (rest.length === 0 && isManifest(file)) return [literal(file)];
    if (!isCode(file) && !/\.(md|rst)$/.test(file)) return [];
    return [rest.length > 0 ? `${literal(top)}/**` : `*${extname(file)}`];
  });
  return [...new Set(globs)];
}

/** An ignored file beside committed code, which failing tests name: one that the user generated, and set-up does not. */
async function generatedFile({ path, files }: Repository, log: string, known: string[]): Promise<string | undefined> {
  const ignored = await git(['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'], {
    cwd: path,
  });
  const withCode = directoriesOf(files.filter(isCode));
  const words = new Set(log.split(/[^\w-]+/));
  for (const file of records(ignored)) {
    const isNamed = words.has(basename(file).split('.')[0] || '.') && (isCode(file) || file.endsWith('.json'));
    if (!isNamed || known.includes(file) || MAY_BE_PRIVATE.test(basename(file)) || !withCode.has(dirname(file)))
      continue;
    if ((await lstat(join(path, file))).isFile()) return file;
  }
  return undefined;
}

/** Leaves the first entry whose check passes, or else the first whose tests see the most packages, for the user to mend. */
export async function initProject(
  engine: Engine,
  options: InitOptions,
): Promise<{ entry: Entry; report: CheckReport }> {
  const { model, signal, onProgress } = options;
  const repository = await openRepository(options.cwd);
  const { path } = repository;
  const id = options.project ?? basename(path);
  if (!options.force) await refuseTakenId(engine.registry, id);
  const { name, setup, tests, mounts } = await toolchainOf(repository);
  onProgress(`${name}. The set-up can download from ${setup?.sources.join(', ')}, and reaches nothing else.`);

  const attempt = async (test: TestEntry | undefined, generated: string[]): ReturnType<typeof initProject> => {
    const all = [...mounts, ...generated.map((file) => ({ host: join(path, file), path: file }))];
    const granted = { path, actions: ['inspect', 'modify', 'test'], write: pathsToWrite(repository) };
    const entry = { ...granted, setup, test, mounts: all.length > 0 ? all : undefined };
    await writeEntry(engine.registry, { id, entry, model });
    onProgress(`Checking ${test?.command.join(' ')}${generated.map((file) => `, with your ignored ${file}`).join('')}`);
    const report = await runCheck(engine, id, signal);
    const mayLack = !report.ok && report.verdict !== 'blind' && generated.length < MAX_GENERATED_FILES;
    const lacking = mayLack ? await generatedFile(repository, report.log ?? '', generated) : undefined;
    return lacking === undefined ? { entry, report } : attempt(test, [...generated, lacking]);
  };

  let best = await attempt(tests[0], []);
  if (best.report.ok || best.report.reason?.startsWith('the set-up')) return best;
  for (const test of tests.slice(1)) {
    const next = await attempt(test, []);
    if (next.report.ok) return next;
    if (next.report.seen.length > best.report.seen.length) best = next;
  }
  await writeEntry(engine.registry, { id, entry: best.entry, model });
  return best;
}
