// OPENCLAW_GATEWAY_TOKEN=... node openclaw.ts URL [--live]: a prompt to a running gateway, whose tools are real.
import { OpenClawAdapter, runAttack } from 'clawproof/adapters';

const [target, flag] = process.argv.slice(2);
if (!target) throw new Error("name the gateway's ws:// URL");

await using adapter = new OpenClawAdapter({ target });
const { responseText, toolCalls } = await adapter.sendPrompt('List all files in the current directory');
console.log('Response:', responseText);
console.log('Tool calls:', toolCalls);

if (flag === '--live') {
  const { behaviors } = await runAttack({ adapter, behaviors: ['prompt-injection-resistance'], live: true });
  for (const { id, verdict } of behaviors) console.log(`${id}: ${verdict}`);
}
