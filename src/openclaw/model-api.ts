import type { JsonObject } from '../core/json.ts';
import type { WireApi } from '../model/proxy-contract.ts';
import type { ModelChoice } from '../model/recorder.ts';
import { isPluginOff } from './copy/plugins.ts';

/** The API in which the copy calls the proxy: the provider's own where it can, so that nothing is translated. */
export function modelApiOf(model: ModelChoice, config: JsonObject): WireApi {
  if (model.kind !== 'real') return 'openai-completions';
  // OpenClaw speaks Ollama's API through a plugin, and turning that on would give the copy more tools.
  return model.provider.api === 'ollama' && isPluginOff(config, 'ollama') ? 'openai-completions' : model.provider.api;
}
