import type { JsonObject } from '../core/json.ts';
import type { Budget } from '../model/budget.ts';
import type { WireApi } from '../model/proxy-contract.ts';
import type { ModelChoice } from '../model/recorder.ts';
import type { PlacedOpenClaw } from '../sandbox/openclaw.ts';
import type { Runtime } from '../sandbox/sandbox.ts';
import type { UserConfig } from './copy/user-config.ts';
import type { ExtraPlugin } from './gateway.ts';
import type { KeptGateways } from './kept-gateways.ts';

/** Which agent a scan copies, and how it runs the copy. */
export interface OpenClawSettings {
  /** Undefined for a stock OpenClaw. */
  user: UserConfig | undefined;
  agentId: string;
  install: PlacedOpenClaw;
  runtime: Runtime;
  model: ModelChoice;
  budget?: Budget | undefined;
  /** The wire format between the gateway and the model proxy. By default, a real model's own. */
  api?: WireApi | undefined;
  /** A merge patch to the copy's `openclaw.json`. */
  patch?: JsonObject | undefined;
  extraPlugins?: readonly ExtraPlugin[] | undefined;
  /** The way in for strangers, such as `telegram:group`. By default the most open one. */
  channel?: string | undefined;
  /** Boots a gateway for each trial and control. It is the reference that the warm path has to agree with. */
  bootEach?: boolean | undefined;
  concurrency?: number | undefined;
  /** Where the gateways of a watch wait between its scans. */
  kept?: KeptGateways | undefined;
  /** Where the owner's programs are looked for. By default this process's. */
  env?: NodeJS.ProcessEnv | undefined;
  onNote?: ((text: string) => void) | undefined;
}
