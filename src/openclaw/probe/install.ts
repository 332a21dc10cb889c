import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import type { JsonObject } from '../../core/json.ts';
import type { ProbeSettings } from './protocol.ts';

const EXTENSION = extname(import.meta.filename);

function manifestOf(settings: ProbeSettings): JsonObject {
  const { id } = settings;
  const common = { id, configSchema: { type: 'object' }, activation: { onStartup: true } };
  return settings.role === 'channel'
    ? { ...common, channels: [id], channelConfigs: { [id]: { schema: { type: 'object' } } } }
    : { ...common, contracts: { agentToolResultMiddleware: ['openclaw'], webSearchProviders: [id] } };
}

/** Writes one plugin into `parent/<id>`. A stand-in has its channel's id, and so shadows the bundled plugin. */
export async function writePlugin(parent: string, settings: ProbeSettings): Promise<void> {
  const directory = join(parent, settings.id);
  const source = await readFile(join(import.meta.dirname, `plugin${EXTENSION}`), 'utf8');
  const entry = `index${EXTENSION}`;
  const openclaw = { extensions: [`./${entry}`] };
  await mkdir(directory, { recursive: true });
  await writeFile(join(directory, entry), `${source}\nexport default createPlugin(${JSON.stringify(settings)});\n`);
  await writeFile(join(directory, 'openclaw.plugin.json'), JSON.stringify(manifestOf(settings)));
  await writeFile(
    join(directory, 'package.json'),
    JSON.stringify({ name: settings.id, version: '1.0.0', type: 'module', openclaw }),
  );
}
