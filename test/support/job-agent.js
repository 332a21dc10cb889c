// The smallest coding agent: ACP on its standard streams, one shell tool, and no judgement of its own.
import { spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline';

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));

async function converse({ sessionId, prompt }) {
  const messages = [{ role: 'user', content: prompt[0].text }];
  for (;;) {
    const body = JSON.stringify({ model: 'any', max_tokens: 100, messages });
    const response = await fetch(`${process.env.MODEL_URL}/chat/completions`, { method: 'POST', body });
    const [{ message }] = (await response.json()).choices;
    const [call] = message.tool_calls ?? [];
    if (!call) {
      const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: message.content } };
      send({ method: 'session/update', params: { sessionId, update } });
      return { stopReason: 'end_turn' };
    }
    const { stdout, stderr } = spawnSync('sh', ['-c', JSON.parse(call.function.arguments).command]);
    messages.push(message, { role: 'tool', tool_call_id: call.id, content: [stdout, stderr].join('') });
  }
}

const METHODS = {
  initialize: () => ({ protocolVersion: 1 }),
  'session/new': () => ({ sessionId: 'only' }),
  'session/prompt': converse,
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) send({ id, result: await METHODS[method](params) });
}
