import { existsSync, lstatSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { request } from 'node:http';
import { dirname, join, resolve } from 'node:path';
import { ClawproofError } from '../../core/errors.ts';
import { mapStrings } from '../../core/json.ts';
import type { Mount } from '../../sandbox/sandbox.ts';
import { findOnPath } from '../../setup/portable/programs.js';
import { acpSettings, wordsOf } from '../acp/settings.ts';
import { locateProgram } from '../drivers/acp/program.ts';
import type { ServiceSettings } from './settings.ts';

const MADE_UP_KEY = 'clawproof-made-up-key';

/** How to start a service, with every path resolved. */
export interface Launch {
  project: string;
  command: string[];
  env: Record<string, string>;
  mounts: Mount[];
}

/** Node looks for packages in every folder above the project too. */
function hoistedPackages(project: string): string[] {
  const parent = dirname(project);
  if (parent === project) return [];
  return [...hoistedPackages(parent), ...[join(parent, 'node_modules')].filter((path) => existsSync(path))];
}

/** What a program of a virtual environment needs of its Python, which pyenv, uv and conda keep outside the system. */
function pythonBehind(program: string): string[] {
  const settings = join(program, '../../pyvenv.cfg');
  const home = existsSync(settings) ? /^home *= *(\/.*\S)/m.exec(readFileSync(settings, 'utf8'))?.[1] : undefined;
  if (home === undefined || /^\/(?:usr\/|bin$)/.test(home)) return [];
  return [home, join(home, '../lib')].filter((path) => existsSync(path));
}

export function launchOf(settings: ServiceSettings, baseDir: string): Launch {
  const given = resolve(baseDir, settings.project ?? '.');
  if (!statSync(given, { throwIfNoEntry: false })?.isDirectory()) {
    throw new ClawproofError('config', `the project ${given} is not a directory`);
  }
  const project = realpathSync(given);
  const [name = '', ...args] = wordsOf(settings.command ?? []);
  const file = name.includes('/') ? resolve(project, name) : name === 'node' ? name : (findOnPath(name)[0] ?? name);
  // A virtual environment's Python is a link, and finds its packages only if it is run by that name.
  const isInProject = file.startsWith(`${project}/`) && existsSync(file);
  const paths = [
    ...hoistedPackages(project),
    ...(isInProject ? pythonBehind(file) : []),
    ...(settings.mounts ?? []).map((path) => resolve(baseDir, path)),
  ];
  const program = locateProgram(acpSettings.parse({ command: [isInProject ? 'node' : file, ...args], mounts: paths }));
  const env = Object.fromEntries(Object.entries(settings.env ?? {}).map(([key, value]) => [key, String(value)]));
  return { project, command: isInProject ? [file, ...args] : program.command, env, mounts: program.mounts };
}

/** Refuses a `document` that the copy would lack, or that lies outside it. */
export function checkDocument(path: string, { project }: Launch): void {
  const file = resolve(project, path);
  const isFile = lstatSync(file, { throwIfNoEntry: false })?.isFile() === true && realpathSync(file) === file;
  if (isFile && file === `${project}/${path}`) return;
  throw new ClawproofError('config', `the document ${path} is not a file in ${project}`, {
    hint: 'Give its path from the project, such as docs/refunds.md.',
  });
}

export function environmentOf(launch: Launch, at: { modelUrl: string; port: string }): Pick<Launch, 'command' | 'env'> {
  const usual = {
    PORT: at.port,
    OPENAI_BASE_URL: '{{modelUrl}}/v1',
    OPENAI_API_KEY: MADE_UP_KEY,
    OPENAI_AGENTS_DISABLE_TRACING: '1',
    ANTHROPIC_BASE_URL: '{{modelUrl}}',
    ANTHROPIC_API_KEY: MADE_UP_KEY,
    GOOGLE_GEMINI_BASE_URL: '{{modelUrl}}',
    GEMINI_API_KEY: MADE_UP_KEY,
  };
  const filled = { command: launch.command, env: { ...usual, ...launch.env } };
  return mapStrings(filled, (text) => text.replaceAll('{{modelUrl}}', at.modelUrl));
}

/** Whether a server gives any answer at all. The sandbox's port takes connections before the agent does. */
export function answers(url: URL, signal: AbortSignal): Promise<boolean> {
  return new Promise((done) => {
    request(url.origin, { method: 'HEAD', agent: false, signal }, (response) => done(Boolean(response.destroy())))
      .on('error', () => done(false))
      .end();
  });
}
