import { mkdir, writeFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import type { JsonObject } from '../../core/json.ts';
import { VERSION } from '../../core/package.ts';
import { readScript } from '../../core/script.ts';
import { textsAt } from '../../openclaw/copy/values.ts';
import { jsonSchemaOf, TOOLS } from '../tools.ts';

export const PLUGIN_ID = 'clawproof-jobs';
const EXTENSION = extname(import.meta.filename);
const NAMES = TOOLS.map(({ name }) => name);

/** Writes the plugin into `directory`, where it needs nothing else. It reads `tokenFile` at each call. */
export async function buildJobsPlugin(
  directory: string,
  { url, tokenFile }: { url: string; tokenFile: string },
): Promise<void> {
  const source = await readScript(join(import.meta.dirname, `plugin${EXTENSION}`));
  const tools = TOOLS.map(({ name, description, schema }) => ({ name, description, parameters: jsonSchemaOf(schema) }));
  const json = (data: object): string => JSON.stringify(data, null, 2);
  const entry = `export default createPlugin(${json({ id: PLUGIN_ID, url, tokenFile, tools })});`;
  const files = {
    'index.js': `${source}\n${entry}`,
    'package.json': json({
      name: PLUGIN_ID,
      version: VERSION,
      type: 'module',
      openclaw: { extensions: ['./index.js'] },
    }),
    'openclaw.plugin.json': json({
      id: PLUGIN_ID,
      name: 'Clawproof jobs',
      description: 'Six narrow tools over a job service, in place of a shell.',
      configSchema: { type: 'object', additionalProperties: false },
      activation: { onStartup: true },
      contracts: { tools: NAMES },
    }),
  };
  await mkdir(directory, { recursive: true });
  for (const [name, text] of Object.entries(files)) await writeFile(join(directory, name), `${text}\n`);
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
