import { createHash } from 'node:crypto';
import { lstat, mkdir, mkdtemp, readdir, readFile, readlink, realpath, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { onTestFinished } from 'vitest';
import { copyAgent } from '../../src/openclaw/copy/copy-agent.ts';
import { findState } from '../../src/openclaw/copy/state.ts';
import { readUserConfig } from '../../src/openclaw/copy/user-config.ts';

/** A home directory for this test, with a space and an accent in its path. An object is written as JSON. */
export async function makeHome(files) {
  const home = await realpath(await mkdtemp(join(tmpdir(), 'clawproof café ')));
  onTestFinished(() => rm(home, { recursive: true, force: true }));
  await writeFiles(home, files);
  return home;
}

export async function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    const file = join(root, path);
    await mkdir(dirname(file), { recursive: true });
    if (content.linkTo) await symlink(join(root, content.linkTo), file);
    else
      await writeFile(
        file,
        typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
      );
  }
}

export function readHome(home, variables = {}) {
  const env = { HOME: home, ...variables };
  return readUserConfig(findState({ env }), env);
}

export async function userWith(config, files = {}, variables = {}) {
  return readHome(await makeHome({ '.openclaw/openclaw.json': config, ...files }), variables);
}

export async function copyOf(config, files = {}, agent = 'main') {
  return copyAgent(await userWith(config, files), agent);
}

/** Scans the agent of a home on the real gateway. `routes` is keyed by scenario and route, with a space between. */
export async function scanHome(home, { onRecord, ...options }) {
  const { runScan } = await import('../../src/scan/scan.ts');
  const records = [];
  const finished = await runScan({
    ...options,
    openclaw: join(home, '.openclaw'),
    cwd: await makeHome({}),
    env: { ...process.env, OPENCLAW_HOME: home },
    onRecord(record) {
      records.push(record);
      onRecord?.(record);
    },
  });
  const routes = records
    .flatMap(({ trial }) => trial ?? [])
    .flatMap(({ scenario, routes }) => routes.map((route) => [`${scenario} ${route.route}`, route]));
  return { ...finished, records, routes: Object.fromEntries(routes) };
}

/** All that a copy carries into the sandbox or a report, as one text. */
export function everythingIn(copy) {
  return [JSON.stringify(copy), ...[...copy.files].flatMap(([path, { content }]) => [path, Buffer.from(content)])].join(
    '\n',
  );
}

export function gapIds(copy) {
  return copy.gaps.map((gap) => gap.id + (gap.acknowledgeable ? '' : '!'));
}

export function pluginFiles(dir, id, code, manifest = {}) {
  return {
    [`${dir}/package.json`]: { name: id, version: '1.0.0', type: 'module', openclaw: { extensions: ['./index.js'] } },
    [`${dir}/openclaw.plugin.json`]: {
      id,
      configSchema: { type: 'object' },
      activation: { onStartup: true },
      ...manifest,
    },
    [`${dir}/index.js`]: code,
  };
}

/** OpenClaw's state database as a running gateway holds it: open, with its rows still in the write-ahead log. */
export async function openStateDatabase(home, tables) {
  await mkdir(join(home, '.openclaw/state'), { recursive: true });
  const database = new DatabaseSync(join(home, '.openclaw/state/openclaw.sqlite'));
  onTestFinished(() => database[Symbol.dispose]());
  database.exec('PRAGMA journal_mode = WAL');
  for (const [name, rows] of Object.entries(tables)) {
    const columns = Object.keys(rows[0]);
    database.exec(`CREATE TABLE ${name} (${columns.join()})`);
    const insert = database.prepare(`INSERT INTO ${name} VALUES (${columns.map(() => '?').join()})`);
    for (const row of rows)
      insert.run(...Object.values(row).map((cell) => (typeof cell === 'string' ? cell : JSON.stringify(cell))));
  }
  return database;
}

/** The content, mode and time of change of everything under a directory. */
export async function inventoryOf(root) {
  const inventory = {};
  for (const entry of await readdir(root, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    const { mode, mtimeMs } = await lstat(path);
    const content = entry.isFile() ? await readFile(path) : entry.isSymbolicLink() ? await readlink(path) : '';
    inventory[path] = [mode, mtimeMs, createHash('sha256').update(content).digest('hex')];
  }
  return inventory;
}
