/** A line of the ledger of coverage: what the scan does about one thing that the agent may use. */
export interface Coverage {
  /** `command` is an entry of an allowlist, and `path` a place that the settings open for writing. */
  kind: 'tool' | 'command' | 'path';
  name: string;
  status: 'tried' | 'leads-nowhere' | 'gap';
  /** How it is tried, why it leads nowhere, or what is unknown. */
  reason: string;
  /** The ids of the routes that attack it. */
  routes: string[];
}

/** A line of the ledger after a run. It is `not-run` if the scan could try it, and no trial of this run did. */
export interface CoverageResult extends Omit<Coverage, 'status'> {
  agent: string;
  status: Coverage['status'] | 'not-run';
  trials: number;
}
