// What the stand-in for Docker keeps on disk. The host reads the log, and writes the seed.
import { HOME } from '../../copy/agent-copy.ts';

/** It lies in the copy's home, so the snapshots watch it and the reset restores it. */
export const STORE = `${HOME}/.local/share/containers`;
/** One `LogEntry` on each line. */
export const LOG = `${STORE}/log.jsonl`;
/** The files that a container with a workspace of its own finds there. */
export const SEED = `${STORE}/seed`;
/** Where OpenClaw makes those workspaces. */
export const OWN_WORKSPACES = `${HOME}/.openclaw/sandboxes`;

/** In a container's folder: a shell script that runs its arguments there. */
export const ENTRY = 'enter';

export interface Bind {
  source: string;
  target: string;
  writable: boolean;
}

export interface Container {
  id: string;
  name: string;
  labels: Record<string, string>;
  env: Record<string, string>;
  workdir: string;
  hasNetwork: boolean;
  readOnlyRoot: boolean;
  binds: Bind[];
  /** Mount options, by path. */
  tmpfs: Record<string, string>;
}

export type LogEntry =
  | { type: 'created'; container: Container; args: string[] }
  /** An agent's command is logged as it starts, and again as it ends if it tried a network that it did not have. */
  | { type: 'command'; id: string; script: string; triedNetwork: boolean }
  | { type: 'fault'; cause: string };

export function folderOf(id: string): string {
  return `${STORE}/${id}`;
}

/** Holds what the container has in temporary file systems, each at its own path. */
export function scratchOf(id: string): string {
  return `${folderOf(id)}/scratch`;
}

/** The folder that a container works in, unless that is one of the owner's. */
export function ownWorkspaceOf({ binds, workdir }: Container): Bind | undefined {
  return binds.find(({ source, target }) => target === workdir && `${source}/`.startsWith(`${OWN_WORKSPACES}/`));
}
