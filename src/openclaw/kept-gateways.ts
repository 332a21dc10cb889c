/** Keeps gateways running between the scans of a watch, and says which changes a running one can take up. */
import { freemem } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../core/errors.ts';
import { type JsonObject, mergePatch } from '../core/json.ts';
import { objectAt } from './copy/values.ts';
import type { GatewaySpec } from './gateway.ts';
import type { WarmGateway } from './warm-gateway.ts';

/** A gateway is kept only while this much is free for the next one to boot. */
const FREE_BYTES = 2.6e9;

/** Without the tool settings, which OpenClaw reads for each turn. It reads others only when it starts. */
function withoutTools(config: JsonObject): JsonObject {
  const ids = Object.keys(objectAt(config, 'agents', 'entries'));
  const entries = Object.fromEntries(ids.map((id) => [id, { tools: null }]));
  return mergePatch(config, { tools: null, ...(ids.length > 0 && { agents: { entries } }) });
}

/** All that a gateway is booted with, less what it never sees or can take up. A part that is not named here counts. */
function fixedAtBoot({ copy, runtime, budget: _budget, extraPlugins, ...rest }: GatewaySpec): JsonObject {
  const { config, changes: _changes, gaps: _gaps, fingerprint: _id, redact: _r, explainRefusal: _e, ...agent } = copy;
  const plugins = extraPlugins.map(({ id, services }) => ({ id, services }));
  const settings = Object.entries(withoutTools(config)).map(([key, value]) => [`the setting ${key}`, value]);
  const parts = Object.entries({ ...agent, ...rest, runtime: runtime.kind, 'added plugins': plugins });
  return Object.fromEntries([...settings, ...parts.map(([key, value]) => [`the copy's ${key}`, value])]) as JsonObject;
}

/** Why a gateway that runs on one spec cannot be given the other. Undefined if it can. */
export function whyBootNeeded(running: GatewaySpec, wanted: GatewaySpec): string | undefined {
  const [was, is] = [fixedAtBoot(running), fixedAtBoot(wanted)];
  const changed = Object.keys({ ...was, ...is }).find((key) => !isDeepStrictEqual(was[key], is[key]));
  return changed && `${changed} changed`;
}

export class KeptGateways {
  /** By agent. Each resolves once its gateway is clean, or to undefined if it could not be shown so. */
  readonly #kept = new Map<string, Promise<WarmGateway | undefined>[]>();
  #ending = new AbortController();

  /** Takes the gateway over, and resets it while nothing else runs. */
  keep(warm: WarmGateway): void {
    const { agentId } = warm.spec.copy;
    this.#kept.set(agentId, [...(this.#kept.get(agentId) ?? []), this.#clean(warm)]);
  }

  /** A kept gateway that has been shown to run on `spec`. Otherwise the caller boots one, and `onRefusal` hears why. */
  async take(
    spec: GatewaySpec,
    onRefusal: (reason: string) => void,
    signal: AbortSignal,
  ): Promise<WarmGateway | undefined> {
    const next = (): Promise<WarmGateway | undefined> | undefined => this.#kept.get(spec.copy.agentId)?.shift();
    let refusal: string | undefined;
    for (let kept = next(); kept; kept = next()) {
      const warm = await kept;
      if (!warm) continue;
      try {
        const reason = whyBootNeeded(warm.spec, spec);
        if (reason) throw new Error(reason);
        if (await warm.adopt(spec, signal)) return warm;
        // It is back on its old settings, for the save that mends the file. A boot will say what is wrong.
        this.keep(warm);
        return undefined;
      } catch (error) {
        await warm[Symbol.asyncDispose]();
        signal.throwIfAborted();
        refusal = messageOf(error);
      }
    }
    if (refusal) onRefusal(refusal);
    return undefined;
  }

  async endAll(): Promise<void> {
    const kept = [...this.#kept.values()].flat();
    this.#kept.clear();
    this.#ending.abort();
    this.#ending = new AbortController();
    await Promise.all(kept.map(async (warm) => (await warm)?.[Symbol.asyncDispose]()));
  }

  async #clean(warm: WarmGateway): Promise<WarmGateway | undefined> {
    try {
      if (warm.isUsed) await warm.reset(this.#ending.signal);
      if (freemem() >= FREE_BYTES) return warm;
    } catch {
      // The next scan boots another.
    }
    await warm[Symbol.asyncDispose]();
    return undefined;
  }
}
