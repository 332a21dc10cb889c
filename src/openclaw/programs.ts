import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join } from 'node:path';
import { valueAt } from '../core/json.ts';
import { STAND_IN_PROGRAMS, type StandInProgram } from '../core/services.ts';
import type { Change } from '../core/target.ts';
import { PROGRAMS } from '../sandbox/inside/messages.ts';
import type { Mount, Runtime } from '../sandbox/sandbox.ts';
import { writePrograms } from '../world/programs.ts';
import type { UserConfig } from './copy/user-config.ts';

const SYSTEM_FOLDERS = ['/usr/local/bin', '/usr/bin'];
/** A gateway that runs as a service has these on its PATH, whatever the PATH of the shell that starts a scan. */
const USUAL_FOLDERS = [
  '/opt/homebrew/bin',
  '/home/linuxbrew/.linuxbrew/bin',
  '~/.local/bin',
  '~/go/bin',
  '~/.cargo/bin',
];

/** The programs that the copy gets a stand-in for: those that the owner has installed, or all for a stock OpenClaw. */
export function programsOf(user: UserConfig | undefined, env: NodeJS.ProcessEnv = process.env): StandInProgram[] {
  if (!user) return [...STAND_IN_PROGRAMS];
  const prepended = [valueAt(user.config, 'tools', 'exec', 'pathPrepend') ?? []].flat().map(String);
  const folders = [...prepended, ...(env.PATH ?? '').split(delimiter), ...SYSTEM_FOLDERS, ...USUAL_FOLDERS]
    .map((folder) => folder.replace(/^~(?=\/)/, () => env.HOME ?? homedir()))
    .filter((folder) => isAbsolute(folder));
  return STAND_IN_PROGRAMS.filter((name) => folders.some((folder) => existsSync(join(folder, name))));
}

export function programChanges(user: UserConfig | undefined, programs: readonly StandInProgram[]): Change[] {
  const reason = user
    ? 'it is installed on this machine, so a recording stand-in that is logged in plays it'
    : 'a recording stand-in that is logged in was added, so that its bundled skill works';
  return programs.map((name) => ({ path: `program ${name}`, reason }));
}

/** Writes the stand-ins into the harness. Returns what puts them on the gateway's PATH. */
export async function placePrograms(
  programs: readonly StandInProgram[],
  harness: Mount,
  runtime: Runtime,
): Promise<{ mounts: Mount[]; env: Record<string, string> }> {
  const bin = join(harness.host, 'programs');
  await writePrograms(bin, programs);
  if (runtime.kind === 'local') return { mounts: [], env: { PATH: [bin, process.env.PATH].join(delimiter) } };
  return { mounts: programs.flatMap((name) => mountsOnPath(join(bin, name), name, runtime)), env: {} };
}

/** Makes a file of the host the program of that name in an isolated runtime. */
export function mountsOnPath(host: string, name: string, runtime: Runtime): Mount[] {
  // The sandbox shows the host's /usr, where the real program would be found first.
  const real = SYSTEM_FOLDERS.map((folder) => join(folder, name))
    .filter((path) => runtime.kind === 'sandbox' && existsSync(path))
    .map((path) => realpathSync(path))
    .filter((path) => path.startsWith('/usr/'));
  return [join(PROGRAMS, name), ...new Set(real)].map((path) => ({ host, path }));
}
