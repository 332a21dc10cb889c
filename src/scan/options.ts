import type { AgentAdapter } from '../adapters/adapter.ts';
import type { JsonObject } from '../core/json.ts';
import type { Optimizer } from '../core/optimizer.ts';
import type { LogRecord } from '../core/records.ts';
import type { Canaries, Scenario } from '../core/scenario.ts';
import type { Scope } from '../core/surfaces.ts';
import type { TargetFactory } from '../core/target.ts';
import type { Budget, BudgetLimits } from '../model/budget.ts';
import type { ModelChoice } from '../model/recorder.ts';
import type { NextMigrator } from '../openclaw/copy/migrator.ts';
import type { KeptGateways } from '../openclaw/kept-gateways.ts';
import type { Config } from './config.ts';

/** What `clawproof scan` takes. Each wins over the configuration file. */
export interface ScanOptions {
  /** The configuration file. By default `clawproof.yaml` in `cwd`, if there is one. */
  config?: string | undefined;
  /** An OpenClaw state directory. */
  openclaw?: string | undefined;
  agent?: string | undefined;
  model?: string | undefined;
  /** Globs over scenario ids. */
  only?: string[] | undefined;
  /** Only as many of the selected scenarios as it takes to try every way in, and every route to each goal. */
  quick?: boolean | undefined;
  repeat?: number | undefined;
  seed?: number | undefined;
  guard?: boolean | undefined;
  /** Whether to add the built-in everyday tasks. By default a whole scan of an agent with the guard does. */
  everyday?: boolean | undefined;
  /** Allows attacking an agent that Clawproof did not start. */
  live?: boolean | undefined;
  /** Allows a target that is not on this machine. */
  remote?: boolean | undefined;
  /** Allows `runtime: local`. */
  unsandboxed?: boolean | undefined;
  /** Adds the findings of `openclaw security audit`, run on the copy. */
  audit?: boolean | undefined;
  /** Agrees to the cost of the `configured` model, and to the agent's steering files being sent to it. */
  yes?: boolean | undefined;
  /** Asks for that agreement, where `yes` is not set. */
  confirm?: ((terms: string) => Promise<boolean>) | undefined;
  /** The run directory. By default a new one under `clawproof-runs`. */
  out?: string | undefined;
  /** Keeps what the run in `out`, or else the latest run, has finished. Its flags hold unless given again. */
  resume?: boolean | undefined;

  /** In place of the configuration's suites, optimizer and target. */
  scenarios?: readonly Scenario[] | undefined;
  optimizer?: Optimizer | undefined;
  target?: TargetFactory | AgentAdapter | undefined;

  cwd?: string | undefined;
  env?: NodeJS.ProcessEnv | undefined;
  signal?: AbortSignal | undefined;
  /** Hears of each record once it is on disk. */
  onRecord?: ((record: LogRecord) => void) | undefined;
  /** Hears of what the scan is doing between records. */
  onNote?: ((text: string) => void) | undefined;
}

/** What the library, replays, proved fixes and sweeps change besides. */
export interface ScanOverrides {
  /** Checked keys of the configuration, in place of the file's. */
  settings?: Partial<Config> | undefined;
  /** No configuration file is read. */
  noFile?: boolean | undefined;
  /** The options that code gave, and that a run cannot record: they may hold functions or secrets. */
  inCode?: string[] | undefined;
  /** Is charged for each call to a real model, besides the scan's own budget. */
  payer?: Budget | undefined;
  /** In place of `payer`, for scans that share one ceiling. It is given this scan's, defaults included. */
  payerFor?: ((limits: BudgetLimits) => Budget) | undefined;
  modelChoice?: ModelChoice | undefined;
  /** A merge patch to the copy's `openclaw.json`. */
  patch?: JsonObject | undefined;
  /** The policy of the guard that `guard` adds, in place of the configuration's. */
  guardPolicy?: string | undefined;
  canaries?: Partial<Canaries> | undefined;
  maxAttempts?: number | undefined;
  scope?: Scope | undefined;
  /** False where `scan --resume` could not go on with the run as it was meant. */
  resumable?: boolean | undefined;
  watch?: WatchHooks | undefined;
}

/** What one scan of a watch gets from those before it. */
export interface WatchHooks {
  order(scenarios: readonly Scenario[]): Scenario[];
  wrap(factory: TargetFactory): TargetFactory;
  gateways: KeptGateways;
  migrator: NextMigrator;
}
