import { join } from 'node:path';
import type { JsonObject } from '../../core/json.ts';
import { PROGRAMS } from '../../sandbox/inside/messages.ts';
import type { Mount } from '../../sandbox/sandbox.ts';
import { ensureNpmPackage, ensureProgram, type SetupOptions } from '../../setup/packages.ts';

const PINNED_OPENCODE = '1.19.5';

/** The path of opencode's self-contained Linux program, fetched into the cache on first use. */
export async function ensureOpencode(options: SetupOptions = {}): Promise<string> {
  const name = process.arch === 'arm64' ? 'opencode-linux-arm64' : 'opencode-linux-x64-baseline';
  return join((await ensureNpmPackage(name, PINNED_OPENCODE, options)).root, 'bin', 'opencode');
}

/** Its `glob` and `grep` tools run ripgrep, which it cannot download in a sandbox. Only a Linux one runs there. */
export async function opencodeHelpers(options: SetupOptions = {}): Promise<Mount[]> {
  if (process.platform !== 'linux') return [];
  return [{ host: await ensureProgram('rg', 'ripgrep', options), path: `${PROGRAMS}/rg` }];
}

/**
 * The environment that runs `opencode acp` with no network, on the OpenAI-compatible endpoint at `modelUrl` (ending
 * in `/v1`). It outranks the project's `opencode.json`, and sets only the model and whatever `config` adds.
 */
export function opencodeEnv(modelUrl: string, config: JsonObject = {}): Record<string, string> {
  const provider = {
    npm: '@ai-sdk/openai-compatible',
    options: { baseURL: modelUrl, apiKey: 'unused' },
    models: { model: { tool_call: true, limit: { context: 1_000_000, output: 8192 } } },
  };
  return {
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      provider: { clawproof: provider },
      enabled_providers: ['clawproof'],
      model: 'clawproof/model',
      small_model: 'clawproof/model',
      ...config,
    }),
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
  };
}
