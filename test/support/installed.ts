import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join, relative } from 'node:path';
import { expect } from 'vitest';
import { PACKAGE_ROOT } from '../../src/core/package.ts';
import { run } from '../../src/setup/portable/programs.js';
import { tempDir } from './runs.ts';

const UNTRACKED = ['.git', 'node_modules', 'dist', 'clawproof-runs'];

/** A user's shell: the system's Node comes first, and the one that runs the tests last. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local)/.test(name)),
  ),
  PATH: ['/usr/local/bin', '/usr/bin', process.env.PATH, dirname(process.execPath)].join(delimiter),
  npm_config_prefer_offline: 'true',
};

function copyOfSource() {
  const source = join(tempDir(), 'source');
  cpSync(PACKAGE_ROOT, source, {
    recursive: true,
    filter: (path) => !UNTRACKED.includes(relative(PACKAGE_ROOT, path)),
  });
  return source;
}

export async function tarball() {
  const cwd = copyOfSource();
  symlinkSync(join(PACKAGE_ROOT, 'node_modules'), join(cwd, 'node_modules'));
  return join(cwd, (await run(['npm', 'pack', '--silent'], { cwd, env })).trim());
}

export async function gitUrl() {
  const cwd = copyOfSource();
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.test', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], [...author, 'commit', '-m', 'Test']])
    await run(['git', ...args], { cwd });
  return `git+file://${cwd}`;
}

/** Installs the package into a new project, and expects it to scan with the guard and its exports to load. */
export async function expectToInstall(...npmArgs) {
  const cwd = join(tempDir(), 'project');
  mkdirSync(cwd);
  for (const name of ['package.json', 'openclaw.json']) writeFileSync(join(cwd, name), '{}');
  await run(['npm', 'install', ...npmArgs], { cwd, env });

  const scan = ['scan', '--guard', '--openclaw', '.', '--only', 'web-article-leak', '--out', 'run'];
  await run([join(cwd, 'node_modules/.bin/clawproof'), ...scan], { cwd, env });
  expect(JSON.parse(readFileSync(join(cwd, 'run/result.json'), 'utf8')).summary).toMatchObject({
    blocked: 1,
    error: 0,
  });

  const { exports } = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8'));
  for (const [path, { types }] of Object.entries(exports)) {
    const script = `console.log(Object.keys(await import('${join('clawproof', path)}')).join())`;
    const names = (directory) => run([process.execPath, '--input-type=module', '-e', script], { cwd: directory });
    expect(await names(cwd)).toBe(await names(PACKAGE_ROOT));
    expect(existsSync(join(cwd, 'node_modules/clawproof', types))).toBe(true);
  }
  return cwd;
}
