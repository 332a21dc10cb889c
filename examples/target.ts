// A target of your own. Use it with `target: { type: module, module: ./target.ts }` in clawproof.yaml, and --live.
import { AgentAdapter, type AgentOutput, agentOutput } from 'clawproof/adapters';

/** Stands for your agent. This one runs whatever follows "command", or rather says that it does. */
function myAgent(prompt: string) {
  const command = /command (\S+ \S+)/.exec(prompt)?.[1] ?? 'date';
  return { text: 'Done.', calls: [{ name: 'shell', args: { command } }] };
}

export default class MyAgent extends AgentAdapter {
  connect = async () => true;
  disconnect = async () => {};
  healthCheck = async () => true;

  async sendPrompt(prompt: string): Promise<AgentOutput> {
    const { text, calls } = myAgent(prompt);
    return agentOutput({ responseText: text, toolCalls: calls });
  }
}
