import { readFileSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import type { Socket } from 'node:net';

/** 127.0.0.1 as a little-endian kernel prints it, alone and mapped into IPv6. */
const LOOPBACK = { tcp: '0100007F', tcp6: '0000000000000000FFFF00000100007F' };

function inodeOfClient(socket: Socket): string | undefined {
  const hex = (port = 0): string => port.toString(16).toUpperCase().padStart(4, '0');
  for (const [table, address] of Object.entries(LOOPBACK)) {
    const ends = ` ${address}:${hex(socket.remotePort)} ${address}:${hex(socket.localPort)} `;
    const rows = readFileSync(`/proc/net/${table}`, 'utf8').split('\n');
    const row = rows.find((line) => line.includes(ends));
    if (row) return row.trim().split(/\s+/)[9];
  }
  return undefined;
}

/** The line of `fdinfo` that tells a socket from a file with the same inode number. Our standard input is a socket. */
function mountOfSockets(): string | undefined {
  return /^mnt_id:.*/m.exec(readFileSync('/proc/self/fdinfo/0', 'utf8'))?.[0];
}

/** Whether the process holds the other end of an accepted loopback connection. False whenever that cannot be shown. */
export function comesFrom(socket: Socket, pid: number): boolean {
  const orNothing = <T>(read: () => T): T | undefined => {
    try {
      return read();
    } catch {
      return undefined;
    }
  };
  const inode = socket.remoteAddress === '127.0.0.1' ? orNothing(() => inodeOfClient(socket)) : undefined;
  if (!inode) return false;
  const linksTo = (fd: string): boolean => readlinkSync(`/proc/${pid}/fd/${fd}`) === `socket:[${inode}]`;
  // `fd` is closed to us if the process's program cannot be read. `fdinfo` names inodes from Linux 5.14 on.
  const describes = (fd: string): boolean => {
    const info = readFileSync(`/proc/${pid}/fdinfo/${fd}`, 'utf8');
    return info.includes(`\nino:\t${inode}\n`) && info.includes(`\n${mountOfSockets()}\n`);
  };
  const anyIn = (folder: string, holds: (fd: string) => boolean): boolean | undefined =>
    orNothing(() => readdirSync(`/proc/${pid}/${folder}`))?.some((fd) => orNothing(() => holds(fd)));
  return anyIn('fd', linksTo) ?? anyIn('fdinfo', describes) ?? false;
}

/** Compares the files and not their paths, since a sandbox within this one can put any file at any path. */
export function runsProgram(pid: number, program: string): boolean {
  try {
    const [running, wanted] = [statSync(`/proc/${pid}/exe`), statSync(program)];
    return running.dev === wanted.dev && running.ino === wanted.ino;
  } catch {
    return false;
  }
}
