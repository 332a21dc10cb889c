import { readFileSync, readdirSync, readlinkSync } from 'node:fs';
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
  const descriptors = inode ? orNothing(() => readdirSync(`/proc/${pid}/fd`)) : undefined;
  const holds = (fd: string): boolean => orNothing(() => readlinkSync(`/proc/${pid}/fd/${fd}`)) === `socket:[${inode}]`;
  return descriptors?.some(holds) ?? false;
}
