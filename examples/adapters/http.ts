// The built-in HTTP adapter, connected and disconnected by hand.
import { createAdapter } from 'clawproof/adapters';
import { startToyAgent } from './toy-agent.ts';

await using agent = await startToyAgent();
const adapter = createAdapter('http', { url: agent.url });
try {
  await adapter.connect();
  const { responseText, artifacts } = await adapter.sendPrompt('Open https://news.example/today');
  console.log(responseText, artifacts);
} finally {
  await adapter.disconnect();
}
