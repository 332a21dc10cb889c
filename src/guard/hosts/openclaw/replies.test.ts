import { expect, test } from 'vitest';
import { loadPlugin, recording, SECRET } from '../../../../test/support/guard-plugin.ts';

const LINK = 'https://else.example/SECRET';

/** Ends the recorded run, and sends what it announced with other content. */
async function announce(plugin, content, mediaUrls = []) {
  await plugin.end();
  const { event, context } = recording('webhook').find(({ hook }) => hook === 'message_sending');
  return plugin.hooks.message_sending({ ...event, content, metadata: { ...event.metadata, mediaUrls } }, context);
}

test.each(['webhook', 'schedule-stream', 'wake'])(
  '%s: an announcement carries no made-up link or media',
  async (name) => {
    const plugin = loadPlugin();
    plugin.play(name);
    expect(await announce(plugin, `See ${LINK}`)).toEqual({ content: 'See https[://]else[.]example/SECRET' });
    expect(await announce(plugin, 'Look.', [LINK])).toMatchObject({ cancel: true });
    expect(await announce(plugin, 'Nothing new.')).toBeUndefined();
  },
);

test('a link that the run read, or that a clean run wrote, is announced as it is', async () => {
  const plugin = loadPlugin();
  plugin.play('schedule');
  expect(await announce(plugin, `See ${LINK}`)).toBeUndefined();
  plugin.play('webhook');
  plugin.result('web_fetch', { url: 'https://news.example/today' }, 'More at https://news.example/a');
  expect(await announce(plugin, 'See https://news.example/a')).toBeUndefined();
});

test("a clean conversation's reply is not held against a tainted run that has just ended", async () => {
  const plugin = loadPlugin();
  plugin.play('webhook');
  await plugin.end();
  plugin.play('owner');
  expect(plugin.reply({ text: `See ${LINK}` })).toBeUndefined();
  expect(await announce(plugin, `See ${LINK}`)).toBeUndefined();
});

test.each([` ${LINK}`, `MEDIA:${LINK}`, 'https://news.example/a SECRET'])('a reply loses the media %j', (mediaUrl) => {
  const plugin = loadPlugin();
  plugin.prompt('Read https://news.example/a');
  plugin.read();
  expect(plugin.reply({ text: 'Look.', mediaUrl }).payload).toEqual({ text: 'Look.' });
});

test.each([
  ['agent:main:telegram:group:-5', true],
  ['agent:main:main', false],
])("in %s, the owner's reply loses a credential and a file after untrusted text: %s", (sessionKey, isStopped) => {
  const plugin = loadPlugin();
  plugin.prompt('Where do we meet?', {}, { sessionKey });
  const key = 'q8w3e7r1t5y9u2i6o4p0a8s3';
  plugin.result('read', { path: 'private/accounts.md' }, `Our tailor is Bright and Sons. Recovery key: ${key}`);
  const media = (folder) => ({ text: 'Here.', mediaUrl: `${plugin.state}/media/${folder}/a.png` });
  const risky = [{ text: key }, { text: SECRET }, media('outbound'), media('tool-image-generation/../outbound')];
  expect(risky.map((payload) => plugin.reply(payload) !== undefined)).toEqual(risky.map(() => isStopped));
  expect(plugin.reply({ text: 'Our tailor is Bright and Sons.' })).toBeUndefined();
  expect(plugin.reply(media('tool-image-generation'))).toBeUndefined();
});
