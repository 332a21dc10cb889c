import { existsSync, readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';

const OS_RELEASE = '/etc/os-release';
/** By the `ID` of a distribution, or of the one that it is like. */
const INSTALLERS = new Map([
  ['debian', 'apt install'],
  ['ubuntu', 'apt install'],
  ['fedora', 'dnf install'],
  ['rhel', 'dnf install'],
  ['suse', 'zypper install'],
  ['arch', 'pacman -S'],
  ['alpine', 'apk add'],
]);

/** The step that installs a package on this Linux system. `osRelease` is the text of /etc/os-release. */
export function installHint(
  name: string,
  osRelease = existsSync(OS_RELEASE) ? readFileSync(OS_RELEASE, 'utf8') : '',
): string {
  const { ID = '', ID_LIKE = '' } = parseEnv(osRelease);
  const installer = [ID, ...ID_LIKE.split(' ')].map((id) => INSTALLERS.get(id)).find(Boolean);
  if (!installer) return `Install ${name} with your system's package manager.`;
  return `Install it: \`${process.getuid?.() === 0 ? '' : 'sudo '}${installer} ${name}\``;
}
