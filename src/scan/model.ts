import { z } from 'zod';
import { ClawproofError } from '../core/errors.ts';
import type { Provider } from '../model/proxy-contract.ts';
import type { ModelChoice } from '../model/recorder.ts';

export const providerSchema = z.strictObject({
  baseUrl: z.url({ protocol: /^https?$/, error: 'expected a URL such as https://api.example.com/v1' }),
  name: z.string().min(1),
  api: z.enum(['openai-completions', 'openai-responses', 'anthropic-messages', 'ollama']).default('openai-completions'),
  apiKeyEnv: z.string().min(1).optional().describe('The environment variable that holds the key'),
  options: z.record(z.string(), z.json()).optional().describe('With `api: ollama`, its options, such as num_ctx'),
  price: z
    .strictObject({ input: z.number().min(0), output: z.number().min(0) })
    .optional()
    .describe('US dollars for a million tokens'),
});

export const modelSchema = z.union([z.enum(['worst-case', 'configured']), providerSchema]);

export function providerOf(
  { apiKeyEnv, options, ...provider }: z.output<typeof providerSchema>,
  env: NodeJS.ProcessEnv,
): Provider {
  if (apiKeyEnv !== undefined && !env[apiKeyEnv]) {
    throw new ClawproofError(
      'config',
      `the environment variable ${apiKeyEnv}, which holds the model's key, is not set`,
    );
  }
  if (options && provider.api !== 'ollama') {
    throw new ClawproofError('config', `the model ${provider.name} has \`options\`, which only \`api: ollama\` takes`);
  }
  return { ...provider, apiKey: apiKeyEnv && env[apiKeyEnv], ...(options && { parameters: { options } }) };
}

/** `name` is `--model`: `worst-case`, `configured`, or another model of the provider in the configuration. */
export function chooseModel(
  setting: z.output<typeof modelSchema>,
  name: string | undefined,
  env: NodeJS.ProcessEnv,
): ModelChoice | 'configured' {
  const chosen = name ?? setting;
  if (chosen === 'configured') return chosen;
  if (chosen === 'worst-case') return { kind: chosen };
  if (typeof setting !== 'string') {
    return { kind: 'real', provider: providerOf({ ...setting, name: name ?? setting.name }, env) };
  }
  throw new ClawproofError('usage', `--model ${name} needs a provider`, {
    hint: "Use `--model configured` for your agent's own, or set `model: { baseUrl, name, apiKeyEnv }` in clawproof.yaml.",
  });
}
