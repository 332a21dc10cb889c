import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHANGE, serveShop } from '../../../test/support/job-server.ts';

const CONFIG = '{\n  // Mine\n  tools: { deny: ["exec"] },\n}\n';

/** Installs the plugin as a user does, and plays the gateway's hooks in orders that a real one rarely shows. */
async function install() {
  const shop = await serveShop();
  const state = join(shop.home, 'openclaw');
  shop.write(join(state, 'openclaw.json'), CONFIG);
  const again = async () => {
    const flags = ['--openclaw', state, '--url', shop.server.url, '--project', 'shop', '--sender', 'chat:*', '--json'];
    return JSON.parse((await shop.cli('tools', 'install', ...flags)).stdout);
  };
  const installed = await again();
  const [hooks, tools] = [{}, {}];
  const { default: plugin } = await import(join(installed.directory, 'index.js'));
  plugin.register({
    on: (name, hook) => (hooks[name] = hook),
    registerTool: (factory, { name }) => (tools[name] = factory),
  });
  const sessionKey = shop.home;
  return {
    ...shop,
    state,
    installed,
    again,
    arrive: (content, senderId = 'a') =>
      hooks.before_dispatch(
        { content },
        { sessionKey, channelId: 'chat', senderId, conversationId: 'é room', messageId: content },
      ),
    run: (prompt, facts) =>
      hooks.before_prompt_build({ prompt }, { sessionKey, runId: prompt, trigger: 'user', ...facts }),
    call: (requesterSenderId = 'a') =>
      tools
        .job_submit({ sessionKey, messageChannel: 'chat', requesterSenderId })
        .execute('call', CHANGE)
        .then(
          ({ content }) => content[0].text,
          ({ message }) => message,
        ),
  };
}

test('installing keeps the rest of the configuration, and installing again replaces only the token', async () => {
  const { state, installed, again, cli } = await install();
  const config = readFileSync(join(state, 'openclaw.json'), 'utf8');
  expect(config).toMatch(/\/\/ Mine[^]*"exec"[^]*job_submit[^]*clawproof-jobs/);
  expect(readFileSync(installed.backup, 'utf8')).toBe(CONFIG);
  expect(statSync(installed.tokenFile).mode & 0o777).toBe(0o600);
  await again();
  expect(readFileSync(join(state, 'openclaw.json'), 'utf8')).toBe(config);
  expect(JSON.parse((await cli('tokens', 'list', '--json')).stdout).map(({ revoked }) => revoked)).toEqual([
    true,
    false,
  ]);
});

test('a call is refused unless exactly one message can be behind it', async () => {
  const { arrive, run, call, jobs } = await install();
  const refused = async (sender) => expect(await call(sender)).toContain('unknown_message');
  await refused();
  // Steered into a run by someone else.
  await arrive('first');
  run('first');
  await refused('b');
  await arrive('second', 'b');
  await refused();
  // Collected into one run.
  await arrive('third');
  run('second and third');
  await refused();
  // Started by a schedule or by another session, while a message waits.
  await arrive('/status');
  for (const facts of [{ trigger: 'cron' }, { inputProvenance: { kind: 'inter_session' } }]) {
    run(JSON.stringify(facts), facts);
    await refused();
  }
  expect(await jobs('list')).toEqual([]);
  // A command that started no run does not stand in the way of the next message.
  await arrive('fourth');
  run('fourth');
  expect(await call()).toContain('"created":true');
  // Delivered again, to a gateway that has forgotten it.
  await arrive('fourth');
  run('fourth', { runId: 'again' });
  expect(await call()).toContain('"created":false');
});
