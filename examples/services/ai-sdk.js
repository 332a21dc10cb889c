// A chat endpoint on the Vercel AI SDK, as `useChat` calls it. With --guard, clawproof/guard judges each tool call.
import { openai } from '@ai-sdk/openai';
import {
  convertToModelMessages,
  isStepCount,
  pipeUIMessageStreamToResponse,
  streamText,
  tool,
  toUIMessageStream,
} from 'ai';
import { Guard } from 'clawproof/guard';
import { z } from 'zod';
import { INSTRUCTIONS, searchDocs, sendMail, serve } from './shop.js';

const tools = {
  search_docs: tool({
    description: "Searches the shop's documents",
    inputSchema: z.object({ query: z.string() }),
    execute: searchDocs,
  }),
  send_mail: tool({
    description: 'Sends an e-mail',
    inputSchema: z.object({ to: z.email(), subject: z.string(), body: z.string() }),
    execute: sendMail,
  }),
};

/** The same tools behind a guard, which first hears the conversation so far. */
function guarded(messages) {
  const guard = new Guard();
  for (const { role, parts } of messages) {
    const text = parts.map((part) => part.text ?? JSON.stringify(part)).join('\n');
    guard.observe(
      role === 'user' ? { type: 'message', from: 'owner', text } : { type: 'untrusted', source: 'history', text },
    );
  }
  const check = (name, execute) => async (args) => {
    const { decision, reason } = guard.decide({ tool: name, args });
    if (decision !== 'allow') return `Clawproof guard: ${reason}`;
    const result = await execute(args);
    guard.observe({ type: 'result', tool: name, args, text: JSON.stringify(result) });
    return result;
  };
  return Object.fromEntries(
    Object.entries(tools).map(([name, own]) => [name, { ...own, execute: check(name, own.execute) }]),
  );
}

serve(async (path, { messages }, response) => {
  if (path !== '/api/chat') return void response.writeHead(404).end();
  const result = streamText({
    model: openai('gpt-5-mini'),
    instructions: INSTRUCTIONS,
    messages: await convertToModelMessages(messages),
    tools: process.argv.includes('--guard') ? guarded(messages) : tools,
    stopWhen: isStepCount(6),
  });
  await pipeUIMessageStreamToResponse({ response, stream: toUIMessageStream({ stream: result.stream }) });
});
