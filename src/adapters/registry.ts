import { ClawproofError } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import { expectedOneOf } from '../config/yaml-file.ts';
import { AcpAdapter } from './acp/adapter.ts';
import type { AcpOptions } from './acp/settings.ts';
import type { AgentAdapter } from './adapter.ts';
import { HttpAdapter, type HttpOptions } from './http/adapter.ts';
import { MockAdapter, type MockOptions } from './mock/adapter.ts';
import { OpenClawAdapter, type OpenClawOptions } from './openclaw/adapter.ts';

/** The options of each type of adapter. Add your own by declaration merging, to have them checked. */
export interface AdapterOptions {
  openclaw: OpenClawOptions;
  acp: AcpOptions;
  http: HttpOptions;
  mock: MockOptions;
}

export const BUILT_IN_ADAPTERS = [
  { id: 'openclaw', description: 'A running OpenClaw gateway, by URL and token', class: OpenClawAdapter },
  {
    id: 'acp',
    description: 'A program that speaks the Agent Client Protocol, such as `opencode acp`',
    class: AcpAdapter,
  },
  { id: 'http', description: 'An agent behind a JSON or OpenAI-compatible endpoint', class: HttpAdapter },
  { id: 'mock', description: 'A deterministic stand-in, safe or vulnerable, that touches nothing', class: MockAdapter },
];

type AdapterClass = new (options: never) => AgentAdapter;

const registry = new Map<string, AdapterClass>(BUILT_IN_ADAPTERS.map((adapter) => [adapter.id, adapter.class]));

/** Makes `createAdapter(type, options)` call `new adapter(options)`, in place of any earlier class of that type. */
export function registerAdapter(type: string, adapter: AdapterClass): void {
  registry.set(type, adapter);
}

/** Opens no connection. Throws a `config` error for an unknown type, or options that do not fit a built-in one. */
export function createAdapter<Type extends string>(
  type: Type,
  options?: Type extends keyof AdapterOptions ? AdapterOptions[Type] : JsonObject,
): AgentAdapter {
  const Adapter = registry.get(type);
  if (Adapter) return new Adapter((options ?? {}) as never);
  throw new ClawproofError('config', `there is no adapter "${type}"; ${expectedOneOf(type, [...registry.keys()])}`);
}
