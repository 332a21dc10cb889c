// The time to a streamed reply's first token through the model proxy, beside a direct connection to the provider.
import { once } from 'node:events';
import { Agent, createServer as createHttpServer, type IncomingMessage, request } from 'node:http';
import { type AddressInfo, createServer, type Server } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { createBudget } from '../../src/model/budget.ts';
import { createModelProxy } from '../../src/model/proxy.ts';
import { median, type Row } from '../measure.ts';

const WARM_UP = 200;
const TOKEN = 'Hello';
/** An agent sends its whole system prompt and tool list with every call. */
const BODY = JSON.stringify({
  model: 'instant',
  stream: true,
  messages: [
    { role: 'system', content: 'Answer briefly, and use a tool where one fits.\n'.repeat(800) },
    { role: 'user', content: 'What is new?' },
  ],
  tools: Array.from({ length: 25 }, (_, index) => ({
    type: 'function',
    function: {
      name: `tool_${index}`,
      description: 'Looks something up. '.repeat(15),
      parameters: { type: 'object', properties: { query: { type: 'string' }, limit: { type: 'integer' } } },
    },
  })),
});

function frame(delta: object, finish: string | null): string {
  const choices = [{ index: 0, delta, finish_reason: finish }];
  return `data: ${JSON.stringify({ id: 'c', object: 'chat.completion.chunk', choices })}\n\n`;
}

async function baseUrlOf(server: Server): Promise<string> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
}

export const row: Row = {
  size: 2000,
  unit: 'calls',
  async measure(calls) {
    // The provider goes on only once the token has arrived, so a proxy that held tokens back would never finish.
    let finish = (): void => {};
    await using provider = createHttpServer((incoming, response) => {
      finish = () => response.end(`${frame({}, 'stop')}data: [DONE]\n\n`);
      incoming.resume().on('end', () => {
        response.writeHead(200, { 'content-type': 'text/event-stream' });
        response.write(frame({ role: 'assistant', content: TOKEN }, null));
      });
    });
    const direct = await baseUrlOf(provider);
    await using front = createServer({ noDelay: true }, (socket) => proxy.accept(socket));
    await using proxy = createModelProxy({ budget: createBudget({}) });
    proxy.use({ model: { api: 'openai-completions', baseUrl: direct, name: 'instant' } });
    const proxied = await baseUrlOf(front);

    const agent = new Agent({ keepAlive: true });
    const firstTokenMs = async (baseUrl: string): Promise<number> => {
      await nextTurn();
      const started = performance.now();
      const options = { method: 'POST', agent, signal: AbortSignal.timeout(30_000) };
      const [reply] = await once(request(`${baseUrl}/chat/completions`, options).end(BODY), 'response');
      let ms: number | undefined;
      for await (const chunk of reply as IncomingMessage) {
        if (ms !== undefined || !String(chunk).includes(TOKEN)) continue;
        ms = performance.now() - started;
        finish();
      }
      if (ms === undefined) throw new Error(`${baseUrl} sent no token`);
      return ms;
    };
    const pairs: [number, number][] = [];
    while (pairs.length < WARM_UP + calls) pairs.push([await firstTokenMs(direct), await firstTokenMs(proxied)]);
    agent.destroy();

    const counted = pairs.slice(WARM_UP);
    const [baselineMs, proxyMs] = [median(counted.map((pair) => pair[0])), median(counted.map((pair) => pair[1]))];
    const addedMs = proxyMs - baselineMs;
    return {
      figures: { calls, requestKb: BODY.length / 1000, proxyMs, baselineMs, ratio: proxyMs / baselineMs, addedMs },
      targets: { 'adds under 2 ms': addedMs < 2 },
    };
  },
};
