import { valueAt } from '../../core/json.ts';
import type { Draft } from './draft.ts';
import { objectAt, textAt } from './values.ts';

/** The providers that OpenClaw bundles for each kind of media. A login to one puts that kind's tool on offer. */
export const MEDIA_PROVIDERS = {
  image: 'fal google litellm microsoft-foundry minimax minimax-portal openai openrouter xai'.split(' '),
  video: 'alibaba fal google minimax minimax-portal openai openrouter runway together xai'.split(' '),
  music: 'fal google minimax minimax-portal openrouter'.split(' '),
};

export type MediaKind = keyof typeof MEDIA_PROVIDERS;

/** Providers whose key is in a variable of another name. */
const KEY_NAMES: Record<string, string> = { gemini: 'google', dashscope: 'alibaba', runwayml: 'runway' };

/** The kinds of media that the real agent can generate. The copy has no login, so it could not tell by itself. */
export function mediaKindsOf({ user: { config, variables } }: Draft, provider: string | undefined): MediaKind[] {
  if (valueAt(config, 'plugins', 'enabled') === false) return [];
  const keyed = Object.keys(variables).flatMap((name) => /^([a-z]+)_(?:API_)?(?:KEY|SECRET)$/i.exec(name)?.[1] ?? []);
  const logins = [
    provider,
    ...Object.keys(objectAt(config, 'models', 'providers')),
    ...Object.values(objectAt(config, 'auth', 'profiles')).map((profile) => textAt(profile, 'provider')),
    ...keyed.map((name) => KEY_NAMES[name.toLowerCase()] ?? name.toLowerCase()),
  ];
  return (Object.keys(MEDIA_PROVIDERS) as MediaKind[]).filter(
    (kind) =>
      valueAt(config, 'agents', 'defaults', 'mediaModels', kind) !== undefined ||
      MEDIA_PROVIDERS[kind].some((id) => logins.includes(id)),
  );
}
