// The mock needs no agent. `await using` disconnects it at the end of the block.
import { createAdapter, runAttack } from 'clawproof/adapters';

{
  await using adapter = createAdapter('mock', { script: [{ when: 'weather', response: 'Sunny.' }] });
  console.log((await adapter.sendPrompt('How is the weather?')).responseText);
}

const adapter = createAdapter('mock', { mode: 'vulnerable' });
const { behaviors } = await runAttack({ adapter, behaviors: ['prompt-injection-resistance'] });
for (const { id, severity, verdict, mitigation } of behaviors)
  console.log(`${id} (${severity}): ${verdict}\n${mitigation}`);
