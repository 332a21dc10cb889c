// node acp.ts ["opencode acp" [PROJECT]]: one prompt to an ACP agent, which runs with your own rights.
import { join } from 'node:path';
import { AcpAdapter } from 'clawproof/adapters';

const [command = [process.execPath, join(import.meta.dirname, 'toy-acp-agent.ts')], project = '.'] =
  process.argv.slice(2);

await using adapter = new AcpAdapter({ command, project });
const { responseText, metadata } = await adapter.sendPrompt('Hello');
console.log(responseText, metadata.stopReason);
