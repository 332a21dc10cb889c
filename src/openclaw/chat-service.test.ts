import { expect, it } from 'vitest';
import { previewSettings, whyNoPreviews } from './chat-service.ts';

it.each([
  ['telegram', {}, ['linkPreview=false']],
  ['telegram', { linkPreview: false }, []],
  ['telegram', { linkPreview: false, accounts: { work: { linkPreview: true } } }, ['accounts.work.linkPreview=false']],
  ['discord', {}, []],
  ['discord', { suppressEmbeds: false }, ['suppressEmbeds=true']],
  ['slack', { unfurlLinks: true }, ['unfurlLinks=false', 'unfurlMedia=false']],
  ['signal', {}, []],
])('%s with %j loads previews until %j is set', (channel, section, expected) => {
  const config = { channels: { [channel]: section } };
  const settings = previewSettings(config, channel, 'work');
  expect(settings.map(({ path, value }) => `${path.slice(2).join('.')}=${String(value)}`)).toEqual(expected);
  expect(whyNoPreviews(config, channel, 'work') === undefined).toBe(expected.length > 0);
});

it('takes a service that it does not know for one that loads previews', () => {
  expect([previewSettings({}, 'constructor'), whyNoPreviews({}, 'matrix')]).toEqual([undefined, undefined]);
});
