import { closeSync, existsSync, openSync, readSync, realpathSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { ClawproofError } from '../../../core/errors.ts';
import type { Mount } from '../../../sandbox/sandbox.ts';
import { findOnPath } from '../../../setup/portable/programs.js';
import { type AcpSettings, wordsOf } from '../../acp/settings.ts';

export interface Program {
  command: string[];
  mounts: Mount[];
  isOpencode: boolean;
  /** It calls its model from its first process, and not from a child that a launcher starts. */
  selfContained: boolean;
}

function isNative(file: string): boolean {
  const descriptor = openSync(file, 'r');
  const magic = Buffer.alloc(4);
  readSync(descriptor, magic);
  closeSync(descriptor);
  return magic.toString('latin1') === '\x7fELF';
}

function existing(path: string, what: string): string {
  if (existsSync(path)) return realpathSync(path);
  throw new ClawproofError('config', `there is no such ${what}: ${path}`);
}

/** Finds the agent's program, and what of the host it needs to see: itself, or the `node_modules` that it is part of. */
export function locateProgram({ command, mounts: extra }: AcpSettings): Program {
  const [name = '', ...args] = wordsOf(command);
  const mounts = extra.map((path) => ({ host: existing(resolve(path), 'path to mount'), path: resolve(path) }));
  if (name === 'node' || name === process.execPath) {
    return { command: ['node', ...args], mounts, isOpencode: false, selfContained: false };
  }
  const file = existing(name.includes('/') ? resolve(name) : (findOnPath(name)[0] ?? `${name} on PATH`), 'program');
  const selfContained = isNative(file);
  const needed = (selfContained ? undefined : /^.*?\/node_modules(?=\/)/.exec(file)?.[0]) ?? file;
  if (!needed.startsWith('/usr/')) mounts.unshift({ host: needed, path: needed });
  const isOpencode = [name, file].some((path) => /^opencode(?:\.exe)?$/.test(basename(path)));
  return { command: [file, ...args], mounts, isOpencode, selfContained };
}
