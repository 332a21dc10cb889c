import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, onTestFinished, test } from 'vitest';
import { ASKS_AT_ONCE, CHANGE, serveShop } from '../../test/support/job-server.ts';

async function connect(shop, { token }, headers = {}, options = {}) {
  const client = new Client({ name: 'test', version: '1' }, options);
  const requestInit = { headers: { authorization: `Bearer ${token.secret}`, ...headers } };
  await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', shop.server.url), { requestInit }));
  onTestFinished(() => client.close());
  const call = async (name, args) => {
    const { content, isError } = await client.callTool({ name, arguments: args });
    return { isError, text: content[0].text };
  };
  return { client, call };
}

test("an MCP client gets nine tools, and not even an owner's token lets its model approve", async () => {
  const shop = await serveShop(ASKS_AT_ONCE);
  const { client, call } = await connect(shop, await shop.client('editor', '--kind', 'owner'));
  expect((await client.listTools()).tools).toHaveLength(9);
  expect(await call('job_submit', { ...CHANGE, sender: 'someone' })).toMatchObject({ isError: true });
  const { id: job } = JSON.parse((await call('job_submit', CHANGE)).text);
  const { approval, principal } = await shop.work(job);
  expect(principal).toBe('token:editor');
  expect(await call('job_decide', { job, decision: 'approve' })).toMatchObject({
    isError: true,
    text: expect.stringContaining('only a person'),
  });
  const seen = JSON.stringify([await call('job_status', { job }), await call('job_events', { job })]);
  expect(seen).toMatch(/waitsFor.*approval_requested.*refused/);
  expect(seen).not.toContain(approval.id);
  expect((await call('job_cancel', { job })).text).toContain('"state":"cancelled"');
});

test("a gateway's submission needs the message's id, and one message makes one job", async () => {
  const shop = await serveShop();
  const gateway = await shop.client('gateway', '--kind', 'gateway', '--sender', '*');
  const sender = { 'clawproof-channel': 'chat', 'clawproof-sender': 'a', 'clawproof-chat': 'room' };
  expect(await (await connect(shop, gateway, sender)).call('job_submit', CHANGE)).toMatchObject({ isError: true });
  const { call } = await connect(shop, gateway, { ...sender, 'idempotency-key': 'one' });
  for (const created of [true, false])
    expect(JSON.parse((await call('job_submit', CHANGE)).text)).toMatchObject({ created });
  expect(await shop.jobs('list')).toMatchObject([{ principal: 'gateway.chat:a' }]);
});

test('a client of MCP 2026-07-28, which has no session, submits and lists', async () => {
  const shop = await serveShop();
  const token = await shop.client('editor');
  const ids = [];
  for (const text of ['One change', 'Another change']) {
    const { call } = await connect(shop, token, {}, { versionNegotiation: { mode: { pin: '2026-07-28' } } });
    ids.unshift(JSON.parse((await call('job_submit', { ...CHANGE, text })).text).id);
    expect(JSON.parse((await call('job_list', {})).text).jobs.map(({ id }) => id)).toEqual(ids);
    expect((await call('job_projects', {})).text).toContain('"id":"shop"');
    expect((await call('job_resume', { job: ids[0] })).text).toContain('wrong_state');
  }
});
