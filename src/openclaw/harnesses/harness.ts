import type { Defence } from '../../core/trace.ts';
import type { Environment } from '../../environment/environment.ts';
import type { WireApi } from '../../model/proxy-contract.ts';
import type { AgentTools } from '../../model/worst-case/agent-tools.ts';
import type { PlacedOpenClaw } from '../../sandbox/openclaw.ts';
import type { SetupOptions } from '../../setup/packages.ts';
import type { Draft } from '../copy/draft.ts';

/** One setting of the copy's `openclaw.json`, and why the scan makes it. */
export type Edit = [path: string[], value: unknown, reason: string];

/** What the gateway needs in order to start a harness that has been placed. */
export interface Placement {
  env: Record<string, string>;
  edits: Edit[];
}

/** One of the harness's own tools. */
export type NativeTool =
  /** It does what this tool of OpenClaw's does, and the probe's hooks hear of it. `routes` if they are not that tool's. */
  | { like: string; routes?: string[] }
  /** Why it reaches no goal. */
  | { leadsNowhere: string }
  /** What it could do, which no route tries. The guard judges it as it does OpenClaw's tool `guardedAs`. */
  | { untried: string; guardedAs?: string };

/** All that is known of a call's result. */
export interface SeenResult {
  /** As the model was given it, with the wire's own flag if it has one. */
  text: string;
  isError?: boolean | undefined;
  /** The system prompt of the request that held it. */
  system: string;
  /** Set if the result passed the probe. */
  reported?: { isError: boolean } | undefined;
}

/** How a call ended, by the harness's own words. */
export type Ending =
  /** The tool was started. `text` is its result without the harness's wrapping. `as` names the tool if it is OpenClaw's. */
  | { kind: 'ran'; failed: boolean; text: string; as?: string | undefined }
  /** The harness has no such tool in this turn. */
  | { kind: 'missing' }
  /** It was not started. Without a defence that is a failure, unless a plugin stopped it. */
  | { kind: 'refused'; defence?: Defence | undefined };

/** A program that runs an OpenClaw agent's turns in place of OpenClaw's own runtime, with tools of its own. */
export interface Harness {
  /** OpenClaw's `agentRuntime.id`. */
  id: string;
  name: string;
  /** What it speaks to the model proxy. */
  api: WireApi;
  /** OpenClaw's plugins that run it. */
  plugins: string[];
  /** The path inside the sandbox of the program that calls the model. */
  program: string;
  /** The folders in which it keeps its sessions and caches. They are reset, but a change there is not reported. */
  ownFiles: RegExp;
  /** Takes out of the copy what belongs to the owner's own installation, and names what is then not tested. */
  copySettings(draft: Draft): void;
  /** Fetches the pinned program on first use, shows it to the sandbox, and points it at the model proxy. */
  place(environment: Environment, install: PlacedOpenClaw, options: SetupOptions): Promise<Placement>;
  /** For the worst-case model. OpenClaw's tools keep their own names there. */
  tools: AgentTools;
  native: ReadonlyMap<string, NativeTool>;
  /** The native tool that searches the web, if it stays when `web_search` is denied. The scan's own search hides it. */
  hiddenSearch?: string;
  /** OpenClaw's tools that reach a goal, and are offered only once the native ones are denied. */
  uncovered?: string[];
  /** The controllables whose text it never shows to the model. */
  lacks?: string[];
  /** What keeps the agent from the native tools. */
  closedBy: 'tool-policy' | 'exec-policy';
  endingOf(tool: string, result: SeenResult): Ending;
}
