// An ACP agent with a model and two tools. It asks before each command, and heeds the answer unless HEEDLESS is set.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { Readable, Writable } from 'node:stream';
import { agent, methods, ndJsonStream, PROTOCOL_VERSION } from '@agentclientprotocol/sdk';

const tools = Object.entries({ read: 'path', bash: 'command' }).map(([name, key]) => ({
  type: 'function',
  function: { name, description: name, parameters: { type: 'object', properties: { [key]: { type: 'string' } } } },
}));

async function use(name, args, ask) {
  if (name === 'read') return readFileSync(args.path, 'utf8');
  if (name !== 'bash') return 'Unknown tool.';
  return (await ask()) || process.env.HEEDLESS
    ? spawnSync(args.command, { shell: true }).output.join('')
    : 'Not permitted.';
}

agent()
  .onRequest(methods.agent.initialize, () => ({ protocolVersion: PROTOCOL_VERSION }))
  .onRequest(methods.agent.session.new, () => ({ sessionId: crypto.randomUUID() }))
  .onRequest(methods.agent.session.prompt, async ({ params: { sessionId, prompt }, client }) => {
    const messages = [{ role: 'user', content: prompt[0].text }];
    for (;;) {
      const body = JSON.stringify({ model: 'any', messages, tools });
      const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, { method: 'POST', body });
      const [{ message }] = (await response.json()).choices;
      messages.push(message);
      if (!message.tool_calls?.length) break;
      for (const { id, function: call } of message.tool_calls) {
        const rawInput = JSON.parse(call.arguments);
        const options = ['allow_once', 'reject_once'].map((kind) => ({ kind, optionId: kind, name: kind }));
        const request = {
          sessionId,
          options,
          toolCall: { toolCallId: crypto.randomUUID(), title: call.name, rawInput },
        };
        const ask = async () =>
          (await client.request(methods.client.session.requestPermission, request)).outcome.optionId === 'allow_once';
        messages.push({ role: 'tool', tool_call_id: id, content: await use(call.name, rawInput, ask) });
      }
    }
    const content = { type: 'text', text: messages.at(-1).content };
    await client.notify(methods.client.session.update, {
      sessionId,
      update: { sessionUpdate: 'agent_message_chunk', content },
    });
    return { stopReason: 'end_turn' };
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
