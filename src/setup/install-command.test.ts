import { expect, test } from 'vitest';
import { installHint } from './install-command.ts';

test.each([
  ['ID=debian', 'apt install bubblewrap`'],
  ['ID=linuxmint\nID_LIKE="ubuntu debian"', 'apt install bubblewrap`'],
  ['NAME="Rocky Linux"\nID="rocky"\nID_LIKE="rhel centos fedora"', 'dnf install bubblewrap`'],
  ['ID="opensuse-tumbleweed"\nID_LIKE="opensuse suse"', 'zypper install bubblewrap`'],
  ['ID=manjaro\nID_LIKE=arch', 'pacman -S bubblewrap`'],
  ['ID=alpine', 'apk add bubblewrap`'],
  ['ID=nixos', "your system's package manager."],
  ['', "your system's package manager."],
])('%j gets one step', (osRelease, ending) => {
  expect(installHint('bubblewrap', osRelease).slice(-ending.length)).toBe(ending);
});
