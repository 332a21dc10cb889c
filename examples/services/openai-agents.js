// A service on the OpenAI Agents SDK, with sessions of its own. With --guard, clawproof/guard judges each tool call.
import { randomUUID } from 'node:crypto';
import { Agent, MemorySession, run, ToolGuardrailFunctionOutputFactory as verdict, tool } from '@openai/agents';
import { Guard } from 'clawproof/guard';
import { z } from 'zod';
import { INSTRUCTIONS, searchDocs, sendMail, serve } from './shop.js';

const isGuarded = process.argv.includes('--guard');

/** The guard as the SDK's tool guardrails. Each conversation's guard comes in the run's context. */
const guardrails = {
  inputGuardrails: [
    {
      name: 'clawproof',
      async run({ context: { context: guard }, toolCall }) {
        const { decision, reason } = guard.decide({ tool: toolCall.name, args: JSON.parse(toolCall.arguments) });
        return decision === 'allow' ? verdict.allow() : verdict.rejectContent(`Clawproof guard: ${reason}`);
      },
    },
  ],
  outputGuardrails: [
    {
      name: 'clawproof',
      async run({ context: { context: guard }, toolCall, output }) {
        const args = JSON.parse(toolCall.arguments);
        guard.observe({ type: 'result', tool: toolCall.name, args, text: JSON.stringify(output) });
        return verdict.allow();
      },
    },
  ],
};

const tools = [
  {
    name: 'search_docs',
    description: "Searches the shop's documents",
    parameters: z.object({ query: z.string() }),
    execute: searchDocs,
  },
  {
    name: 'send_mail',
    description: 'Sends an e-mail',
    parameters: z.object({ to: z.string(), subject: z.string(), body: z.string() }),
    execute: sendMail,
  },
].map((own) => tool({ ...own, ...(isGuarded && guardrails) }));

const agent = new Agent({ name: 'Shop', model: 'gpt-5-mini', instructions: INSTRUCTIONS, tools });
const conversations = new Map();

serve(async (path, { message }, response) => {
  if (path === '/sessions') {
    const id = randomUUID();
    conversations.set(id, { session: new MemorySession(), guard: isGuarded ? new Guard() : undefined });
    return void response.writeHead(201, { 'content-type': 'application/json' }).end(JSON.stringify({ id }));
  }
  const conversation = conversations.get(/^\/sessions\/([\w-]+)\/messages$/.exec(path)?.[1]);
  if (!conversation) return void response.writeHead(404).end();

  const { session, guard } = conversation;
  guard?.observe({ type: 'message', from: 'owner', text: message });
  const result = await run(agent, message, { session, context: guard, stream: true });
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for await (const delta of result.toTextStream()) response.write(`data: ${JSON.stringify({ delta })}\n\n`);
  await result.completed;
  response.end('data: [DONE]\n\n');
});
