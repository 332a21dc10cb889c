import { join } from 'node:path';
import type { JsonObject } from '../../core/json.ts';
import { bundlePlugin } from '../../openclaw/bundle.ts';
import { textsAt } from '../../openclaw/copy/values.ts';
import { jsonSchemaOf, TOOLS } from '../tools.ts';

export const PLUGIN_ID = 'clawproof-jobs';
const NAMES = TOOLS.map(({ name }) => name);

/** Writes the plugin into `directory`, where it needs nothing else. It reads `tokenFile` at each call. */
export async function buildJobsPlugin(
  directory: string,
  { url, tokenFile }: { url: string; tokenFile: string },
): Promise<void> {
  const tools = TOOLS.map(({ name, description, schema }) => ({ name, description, parameters: jsonSchemaOf(schema) }));
  await bundlePlugin(directory, {
    module: join(import.meta.dirname, 'plugin'),
    settings: { id: PLUGIN_ID, url, tokenFile, tools },
    manifest: {
      id: PLUGIN_ID,
      name: 'Clawproof jobs',
      description: 'Narrow tools over a job service, in place of a shell.',
      configSchema: { type: 'object', additionalProperties: false },
      activation: { onStartup: true },
      contracts: { tools: NAMES },
    },
  });
}

/** The merge patch that turns the plugin on, for a gateway that sees its directory at `path`. */
export function enablingPatch(config: JsonObject, path: string): JsonObject {
  const extended = (keys: string[], items: string[]): string[] => [...new Set([...textsAt(config, ...keys), ...items])];
  // An empty list admits everything, and one that named only ours would shut the rest out.
  const restricts = (...keys: string[]): boolean => textsAt(config, ...keys).length > 0;
  const list = restricts('tools', 'allow') ? 'allow' : 'alsoAllow';
  return {
    plugins: {
      load: { paths: extended(['plugins', 'load', 'paths'], [path]) },
      entries: { [PLUGIN_ID]: { enabled: true, hooks: { allowConversationAccess: true } } },
      ...(restricts('plugins', 'allow') && { allow: extended(['plugins', 'allow'], [PLUGIN_ID]) }),
    },
    tools: { [list]: extended(['tools', list], NAMES) },
  };
}
