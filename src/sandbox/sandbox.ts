import type { Duplex, Readable, Writable } from 'node:stream';

export interface Mount {
  host: string;
  /** Where it appears inside. A later mount may lie within an earlier one. */
  path: string;
  writable?: boolean | undefined;
}

/** A server of ours, offered on a loopback port inside the sandbox. */
export interface Service {
  port: number;
  /** A path in a writable mount, where a service for `anyone` is also offered as a Unix socket. */
  socket?: string | undefined;
  /**
   * `main` admits only the process that the sandbox was started for, and none of its children. `program` also admits
   * the processes that run the program at that path inside.
   */
  access: 'anyone' | 'main' | { program: string };
  accept(connection: Duplex): void;
}

export interface SandboxSpec {
  /** `node` as the first word is the Node that runs Clawproof, or the image's own. */
  command: string[];
  /** The whole environment. `PATH` defaults to Node's directory, the system's and `PROGRAMS`. */
  env: Record<string, string>;
  cwd: string;
  /** Besides these, the sandbox holds the system's programs, read-only. Only writable mounts can be written. */
  mounts: Mount[];
  services: Service[];
  /**
   * Lets the command, which has to be `node`, make sandboxes of its own with the `bwrap` on its PATH.
   * Where the runtime or the machine cannot allow that safely, it starts all the same, and `bwrap` fails inside.
   */
  nesting?: boolean | undefined;
}

export interface SandboxProcess {
  pid: number;
  parent: number;
  command: string;
  rssBytes: number;
  /** The process that the sandbox was started for. */
  main: boolean;
}

/** One running command with no network and no host files. Disposing of it ends every process inside. */
export interface Sandbox extends AsyncDisposable {
  readonly stdin: Writable;
  /** Read or `resume()` both outputs: as with a pipe, the command waits once one is full. */
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Resolves when the command or the sandbox ends, and never rejects. What the command started ends with it. */
  readonly exited: Promise<{ code: number | null; signal: string | null }>;
  /** Makes a loopback port inside reachable on a free loopback port of the host, and returns that port. */
  expose(port: number): Promise<number>;
  /** The command and all that it has started, however detached. */
  processes(): Promise<SandboxProcess[]>;
  /** Takes ids from `processes`. */
  kill(pids: number[]): Promise<void>;
}

export interface Runtime {
  readonly kind: 'sandbox' | 'container' | 'local';
  /** Where the command will find a mount: at its `path`, or at its `host` if the runtime does not isolate. */
  pathOf(mount: Mount): string;
  /** A port for a service or for the command to listen on: `preferred`, or a free one if the network is the host's. */
  portFor(preferred: number): Promise<number>;
  /**
   * Rejects, having run nothing of the caller's, unless a probe has shown that the isolation holds.
   * The signal governs only the start.
   */
  start(spec: SandboxSpec, signal: AbortSignal): Promise<Sandbox>;
}
