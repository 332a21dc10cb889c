// The two programs that are compared, each installed as a user would have it.
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { PACKAGE_ROOT } from '../src/core/package.ts';
import { ensureNpmPackage, type NpmPackage } from '../src/setup/packages.ts';
import { npm } from '../src/setup/portable/npm.js';
import { note } from './measure.ts';

export const PROMPTFOO = '0.126.0';
const NOT_SOURCE = ['.git', 'node_modules', 'dist', 'clawproof-runs'];

export function installPromptfoo(): Promise<NpmPackage> {
  return ensureNpmPackage('promptfoo', PROMPTFOO);
}

/** Packs a copy of this checkout, and installs the tarball in a new project under `directory`. */
export async function installClawproof(directory: string): Promise<NpmPackage> {
  note('packing and installing this checkout');
  const [source, project] = [join(directory, 'source'), join(directory, 'project')];
  const filter = (path: string): boolean => !NOT_SOURCE.includes(relative(PACKAGE_ROOT, path));
  cpSync(PACKAGE_ROOT, source, { recursive: true, filter });
  symlinkSync(join(PACKAGE_ROOT, 'node_modules'), join(source, 'node_modules'));
  const tarball = (await npm(['pack'], { cwd: source })).trim().split('\n').at(-1)!;
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  await npm(['install', '--ignore-scripts', '--prefer-offline', join(source, tarball)], { cwd: project });
  const modules = join(project, 'node_modules');
  return { directory: project, root: join(modules, 'clawproof'), bin: join(modules, '.bin') };
}
