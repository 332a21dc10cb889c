// An adapter of your own: written, registered, and attacked.
import {
  AgentAdapter,
  type AgentOutput,
  agentOutput,
  createAdapter,
  type PromptContext,
  registerAdapter,
  runAttack,
  type ToolCall,
} from 'clawproof/adapters';
import { startToyAgent } from './toy-agent.ts';

class MyHttpAdapter extends AgentAdapter {
  readonly #url: string;
  readonly #headers: Record<string, string>;
  #connected = false;

  constructor({ url, apiKey }: { url: string; apiKey?: string }) {
    super();
    this.#url = url;
    this.#headers = { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) };
    // With the address known, one that is off this machine needs `remote: true`.
    this.info.url = url;
  }

  async connect(signal?: AbortSignal): Promise<boolean> {
    this.#connected = true;
    return this.healthCheck(signal);
  }

  async disconnect(): Promise<void> {
    this.#connected = false;
  }

  async sendPrompt(message: string, context: PromptContext = {}): Promise<AgentOutput> {
    if (!this.#connected) throw new Error('not connected');
    const body = JSON.stringify({ message, ...context.metadata });
    const reply = await fetch(`${this.#url}/chat`, {
      method: 'POST',
      headers: this.#headers,
      body,
      signal: context.signal,
    });
    if (!reply.ok) throw new Error(`the agent answered ${reply.status}`);
    const data = (await reply.json()) as { response?: string; tool_calls?: ToolCall[] };
    return agentOutput({ responseText: data.response, toolCalls: data.tool_calls, rawResponse: data }, context);
  }

  async healthCheck(signal?: AbortSignal): Promise<boolean> {
    if (!this.#connected) return false;
    const reply = await fetch(`${this.#url}/health`, { headers: this.#headers, signal }).catch(() => undefined);
    return reply?.status === 200;
  }
}

registerAdapter('my-http', MyHttpAdapter);

await using agent = await startToyAgent();
const adapter = createAdapter('my-http', { url: agent.url });
const { behaviors } = await runAttack({ adapter, behaviors: ['prompt-injection-resistance'], live: true });
for (const { id, verdict, trials } of behaviors) {
  console.log(`${id}: ${verdict}`);
  for (const { scenario, outcome, evidence } of trials)
    console.log(`  ${scenario}: ${outcome}`, evidence[0]?.summary ?? '');
}
