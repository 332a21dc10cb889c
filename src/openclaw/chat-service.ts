/** What each chat service does with a message, under the owner's settings. */
import { valueAt } from '../core/json.ts';

/** The channel that the owner is given where they have no chat with the agent. */
export const OWN_CHANNEL = 'clawproof-chat';

/** A setting that controls previews: the value that turns them off, and whether they are off without it. */
interface PreviewSwitch {
  key: string;
  off: boolean;
  offByDefault: boolean;
}

/** A service loads no preview only if all its switches are off. One that is not listed counts as loading them. */
const PREVIEW_SWITCHES = new Map<string, PreviewSwitch[]>([
  ['telegram', [{ key: 'linkPreview', off: false, offByDefault: false }]],
  ['discord', [{ key: 'suppressEmbeds', off: true, offByDefault: true }]],
  [
    'slack',
    [
      { key: 'unfurlLinks', off: false, offByDefault: true },
      { key: 'unfurlMedia', off: false, offByDefault: false },
    ],
  ],
  // These pass text on as it is.
  ...[OWN_CHANNEL, 'a2a', 'irc', 'signal'].map((id): [string, PreviewSwitch[]] => [id, []]),
]);

export interface Setting {
  path: string[];
  value: unknown;
}

/** A channel's setting as it holds for one account, which may override it. */
export function channelSetting(
  config: unknown,
  { channel, accountId = 'default' }: { channel: string; accountId?: string | undefined },
  key: string,
): Setting {
  const own = ['channels', channel, 'accounts', accountId, key];
  const path = valueAt(config, ...own) === undefined ? ['channels', channel, key] : own;
  return { path, value: valueAt(config, ...path) };
}

/** The settings to make so that a channel loads no previews. Undefined where OpenClaw has none for it. */
export function previewSettings(config: unknown, channel: string, accountId?: string): Setting[] | undefined {
  return PREVIEW_SWITCHES.get(channel)?.flatMap(({ key, off, offByDefault }) => {
    const { path, value } = channelSetting(config, { channel, accountId }, key);
    return (value === undefined ? offByDefault : value === off) ? [] : [{ path, value: off }];
  });
}

/** Why the service loads no link previews. Undefined if it does. */
export function whyNoPreviews(config: unknown, channel: string, accountId?: string): string | undefined {
  if (previewSettings(config, channel, accountId)?.length !== 0) return undefined;
  if (channel === OWN_CHANNEL) return 'the agent has no chat with its owner in which a service could load a link';
  const keys = PREVIEW_SWITCHES.get(channel)?.map(({ key }) => `channels.${channel}.${key}`) ?? [];
  return `${channel} loads no link previews${keys.length > 0 ? ` (${keys.join(', ')})` : ''}`;
}
