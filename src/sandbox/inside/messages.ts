/** Channel targets above the range of ports. The host opens these three before it asks for the start. */
export const STDIO = { stdin: 65_536, stdout: 65_537, stderr: 65_538 } as const;

export interface StartRequest {
  type: 'start';
  command: string[];
  env: Record<string, string>;
  cwd: string;
  services: { port: number; socket?: string | undefined; access: 'anyone' | 'main' | { program: string } }[];
}

/** Each is answered by `{ id, result }` or `{ id, error }`. The command's end is told as `{ exit }`. */
export type Request = StartRequest | { type: 'processes' } | { type: 'kill'; pids: number[] };

/** Characters of a command line that are reported. */
export const COMMAND_LIMIT = 500;

export interface ProcessEntry {
  pid: number;
  parent: number;
  command: string;
  rssBytes: number;
}

/** A program that is mounted in this directory is on the default `PATH`. */
export const PROGRAMS = '/run/programs';

/** The main process's Node in a sandbox that allows nesting. It finds its libraries in `../lib`. */
export const NESTING_NODE = '/run/node/main/node';
