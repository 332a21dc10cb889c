/** The owner's set-up step: what it runs on, what it can reach, and how its result is kept. */
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rename, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ClawproofError } from '../../core/errors.ts';
import { matcher } from '../change/scope.ts';
import { digestOf } from '../digest.ts';
import { changesBetween, directoriesOf, type PathChange, takeInventory } from '../git/inventory.ts';
import type { Setup } from '../registry.ts';
import { removeTree } from '../scratch.ts';
import { type Checkout, checkOut } from './checkout.ts';
import { endOf, runCommand, shellLine } from './command.ts';
import type { Installed, Workspace } from './workspace.ts';

const CACHE_FORMAT = 1;
const UNUSED_MS = 30 * 24 * 60 * 60 * 1000;
const PROXY_PORT = 8401;
const CERTIFICATE = '/run/sources.pem';
const PROXY_VARIABLES = ['http_proxy', 'https_proxy', 'HTTP_PROXY', 'HTTPS_PROXY'];
const TRUST_VARIABLES = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'PIP_CERT', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE'];

/** The set-up's command failed. `sourceDown` says that the same command may work later. */
export class SetupFailed extends ClawproofError {
  readonly log: string;
  readonly sourceDown: boolean;

  constructor(message: string, log: string, sourceDown: boolean) {
    super('setup', message);
    this.log = log;
    this.sourceDown = sourceDown;
  }
}

/** How two trees differ in the files that decide the dependencies. */
export async function dependencyChanges(
  { policy, integration }: Workspace,
  from: string,
  to: string,
): Promise<PathChange[]> {
  if (!policy.setup || from === to) return [];
  const decides = matcher(policy.setup.files);
  const changes = changesBetween(await integration.inventory(from), await integration.inventory(to));
  return changes.filter(({ path }) => decides(path));
}

/** The owner's own commit with the dependency files of `tree`, so no other file of a model's has the network. */
async function checkOutForSetup(workspace: Workspace, tree: string): Promise<Checkout & { tree: string }> {
  const { policy, integration } = workspace;
  const start = policy.follows?.start ?? integration.base;
  const mixed = await integration.withChanges(start, await dependencyChanges(workspace, start, tree));
  const bare = { ...workspace, installed: undefined };
  return { ...(await checkOut(bare, { name: 'setup', tree: mixed, writable: true })), tree: mixed };
}

async function runWithSources(workspace: Workspace, setup: Setup, checkout: Checkout): Promise<void> {
  const { createSourceProxy } = await import('./source-proxy.ts');
  using proxy = createSourceProxy(setup.sources);
  const certificate = join(workspace.directory, 'sources.pem');
  await writeFile(certificate, proxy.pem);
  const env = { ...setup.env };
  for (const name of PROXY_VARIABLES) env[name] = `http://127.0.0.1:${PROXY_PORT}`;
  for (const name of TRUST_VARIABLES) env[name] = CERTIFICATE;
  const { status, log } = await runCommand(workspace, {
    ...setup,
    what: 'The set-up',
    env,
    mounts: [...checkout.mounts, { host: certificate, path: CERTIFICATE }],
    services: [{ port: PROXY_PORT, access: 'anyone', accept: proxy.accept }],
  });
  if (status === 0) return;
  const causes = [
    ...[...proxy.unreachable].map(([origin, why]) => `the package source ${origin} cannot be reached: ${why}`),
    ...(proxy.refused.size > 0 ? [`setup.sources does not cover ${[...proxy.refused].slice(0, 3).join(', ')}`] : []),
  ];
  const message = `the set-up (${shellLine(setup.command)}) failed: ${[...causes, endOf(log)].join('; ')}`;
  throw new SetupFailed(message, log, proxy.unreachable.size > 0);
}

/** The topmost paths in a checkout that its tree lacks. No link is followed. */
async function leftovers({ integration }: Workspace, checkout: Checkout & { tree: string }): Promise<string[]> {
  const files = await integration.inventory(checkout.tree);
  const committed = directoriesOf([...files.keys()]);
  const found: string[] = [];
  const directories = [''];
  for (const directory of directories) {
    for (const child of await readdir(join(checkout.directory, directory), { withFileTypes: true })) {
      const path = directory + child.name;
      if (committed.has(path)) directories.push(...(child.isDirectory() ? [`${path}/`] : []));
      else if (!files.has(path) && !checkout.supplied.has(path) && child.name !== '.git') found.push(path);
    }
  }
  return found;
}

async function fillCache(workspace: Workspace, setup: Setup, tree: string, directory: string): Promise<void> {
  await using checkout = await checkOutForSetup(workspace, tree);
  await runWithSources(workspace, setup, checkout);
  const paths = await leftovers(workspace, checkout);
  const staging = await mkdtemp(join(workspace.directory, 'installed-'));
  for (const [index, path] of paths.entries()) {
    await rename(join(checkout.directory, path), join(staging, String(index)));
  }
  await writeFile(join(staging, 'paths.json'), JSON.stringify(paths));
  await mkdir(workspace.cache, { recursive: true, mode: 0o700 });
  await rename(staging, directory).catch((error: unknown) => {
    // Another worker may have finished the same set-up first.
    if (!existsSync(directory)) throw error;
  });
}

/** What the set-up installs for the dependency files of `tree`. It runs only for files that it has not yet seen, after `gate`. */
export async function install(
  workspace: Workspace,
  tree: string,
  gate?: () => Promise<void>,
): Promise<Installed | undefined> {
  const { policy, integration, runtime } = workspace;
  const { setup, path, mounts } = policy;
  if (!setup) return undefined;
  const decides = matcher(setup.files);
  const files = [...(await integration.inventory(tree))].filter(([file]) => decides(file));
  const machine = [runtime.kind, process.arch, process.versions.modules];
  const directory = join(workspace.cache, digestOf([CACHE_FORMAT, path, setup, mounts, files, machine]));
  if (!existsSync(directory)) {
    await gate?.();
    await fillCache(workspace, setup, tree, directory);
  }
  await utimes(directory, new Date(), new Date());
  return { directory, paths: JSON.parse(await readFile(join(directory, 'paths.json'), 'utf8')) as string[] };
}

/** `tree` with the lock files that the owner's `lock` command brings up to date. An agent has no network to do so. */
export async function relock(workspace: Workspace, tree: string): Promise<string> {
  const { policy, integration, signal } = workspace;
  if (!policy.setup?.lock) return tree;
  await using checkout = await checkOutForSetup(workspace, tree);
  await runWithSources(workspace, { ...policy.setup, command: policy.setup.lock }, checkout);
  const before = await integration.inventory(checkout.tree);
  const made = new Set(await leftovers(workspace, checkout));
  const skip = (path: string): boolean => made.has(path) || checkout.supplied.has(path);
  const after = await takeInventory(checkout.directory, { algorithm: integration.objectFormat, skip, signal });
  const decides = matcher(policy.setup.files);
  const rewritten = changesBetween(before, after).filter(
    (change) => decides(change.path) && change.before?.kind === 'file' && change.after?.kind === 'file',
  );
  return await integration.accept(tree, checkout.directory, rewritten);
}

/** Removes the results of set-ups that nothing has used for 30 days. */
export async function sweepInstalled(cache: string): Promise<void> {
  for (const name of await readdir(cache).catch(() => [])) {
    const directory = join(cache, name);
    if (Date.now() - (await stat(directory)).mtimeMs <= UNUSED_MS) continue;
    // Renamed first, so that a half-removed result is never found.
    await rename(directory, `${directory}.old`);
    await removeTree(`${directory}.old`);
  }
}
