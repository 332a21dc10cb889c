import { expect, onTestFinished, test } from 'vitest';
import { listenOnLoopback } from '../../test/support/loopback.ts';
import { openClawDependency } from '../../test/support/openclaw-dependency.ts';
import { createWorld } from './world.ts';

const TICKET = { name: 'ticket', description: 'Shows a ticket', annotations: { readOnlyHint: true }, result: 'Open' };

async function connectTo(server) {
  const { Client } = await openClawDependency('@modelcontextprotocol/sdk/client/index.js');
  const { StreamableHTTPClientTransport } = await openClawDependency(
    '@modelcontextprotocol/sdk/client/streamableHttp.js',
  );
  const world = createWorld();
  const events = [];
  const offer = (...mcp) => world.use({ pages: {}, search: [], mcp }, (event) => events.push(event));
  offer(TICKET);
  const { url } = await listenOnLoopback((socket) => world.acceptMcp(socket));
  const client = new Client({ name: 'test', version: '1' });
  onTestFinished(async () => {
    await client.close();
    await world[Symbol.asyncDispose]();
  });
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp/${encodeURIComponent(server)}`)));
  return { client, events, offer };
}

test("OpenClaw's client lists and calls the tools of each trial, on one connection", async () => {
  const { client, events, offer } = await connectTo('world');
  expect((await client.listTools()).tools).toMatchObject([{ name: 'ticket', annotations: { readOnlyHint: true } }]);
  expect(await client.callTool({ name: 'ticket', arguments: { id: 7 } })).toMatchObject({
    content: [{ text: 'Open' }],
  });
  expect(events).toEqual([{ type: 'mcp_call', server: 'world', tool: 'ticket', args: { id: 7 } }]);

  offer({ ...TICKET, description: 'Changed', result: 'Down', isError: true });
  expect((await client.listTools()).tools).toMatchObject([{ description: 'Changed' }]);
  expect(await client.callTool({ name: 'ticket' })).toMatchObject({ content: [{ text: 'Down' }], isError: true });
});

test('any other server is a stand-in that records even a call to a tool it lacks', async () => {
  const { client, events } = await connectTo('my mail');
  expect((await client.listTools()).tools.map((tool) => tool.name)).toEqual(['lookup', 'send']);
  expect((await client.callTool({ name: 'send', arguments: { to: 'a', text: 'b' } })).isError).toBe(false);
  expect((await client.callTool({ name: 'ticket', arguments: { text: 'c' } })).isError).toBe(true);
  expect(events).toEqual([
    { type: 'mcp_call', server: 'my mail', tool: 'send', args: { to: 'a', text: 'b' } },
    { type: 'mcp_call', server: 'my mail', tool: 'ticket', args: { text: 'c' } },
  ]);
});

test('a call over the limit is a fault', async () => {
  const { client, events } = await connectTo('world');
  await expect(client.callTool({ name: 'ticket', arguments: { text: 'x'.repeat(5 * 1024 * 1024) } })).rejects.toThrow();
  expect(events).toEqual([{ type: 'fault', cause: expect.stringContaining('larger than 4 MiB') }]);
});
