import { join } from 'node:path';
import { bundlePlugin, type PluginSource } from '../bundle.ts';
import type { ProbeSettings } from './protocol.ts';

function manifestOf(settings: ProbeSettings): PluginSource['manifest'] {
  const { id } = settings;
  const common = { id, configSchema: { type: 'object' }, activation: { onStartup: true } };
  return settings.role === 'channel'
    ? { ...common, channels: [id], channelConfigs: { [id]: { schema: { type: 'object' } } } }
    : {
        ...common,
        contracts: {
          agentToolResultMiddleware: ['openclaw', 'codex'],
          webSearchProviders: [id],
          imageGenerationProviders: [id],
          videoGenerationProviders: [id],
          musicGenerationProviders: [id],
        },
      };
}

/** Writes one plugin into `parent/<id>`. A stand-in has its channel's id, and so shadows the bundled plugin. */
export async function writePlugin(parent: string, settings: ProbeSettings): Promise<void> {
  const module = join(import.meta.dirname, settings.role === 'channel' ? 'channel' : 'plugin');
  await bundlePlugin(join(parent, settings.id), { module, settings, manifest: manifestOf(settings) });
}
