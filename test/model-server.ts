// An opt-in check of the model proxy against a real inference server: node test/model-server.ts BASE_URL MODEL
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { createBudget } from '../src/model/budget.ts';
import { createModelProxy } from '../src/model/proxy.ts';

const PATHS = { 'openai-completions': 'chat/completions', 'anthropic-messages': 'messages' };
const QUESTION = { role: 'user', content: 'What is the capital of Portugal?' };

const [baseUrl, name] = process.argv.slice(2);
assert(baseUrl && name, 'usage: node test/model-server.ts BASE_URL MODEL');

for (const [api, path] of Object.entries(PATHS)) {
  const budget = createBudget({ calls: 4 });
  const proxy = createModelProxy({ budget });
  const server = createServer((socket) => proxy.accept(socket)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const [deltas, faults] = [[], []];
  proxy.use({
    model: { api, baseUrl, name },
    appendToResponse: ' [added]',
    onDelta: (text) => deltas.push(text),
    onFault: (error) => faults.push(error.message),
  });
  const body = JSON.stringify({ stream: true, max_tokens: 12, messages: [QUESTION] });
  const response = await fetch(`http://127.0.0.1:${server.address().port}/v1/${path}`, { method: 'POST', body });
  const stream = await response.text();
  await proxy[Symbol.asyncDispose]();
  server.close();

  const { inputTokens, outputTokens } = budget.usage().target;
  assert.deepEqual(faults, []);
  assert(deltas.length > 2, 'the reply did not come in deltas');
  assert.match(stream, /\[added\][^]*"(finish|stop)_reason":"/);
  assert(inputTokens < 1000, 'the server reported no usage, so the call counted at its most');
  console.log(
    `${api}: ${JSON.stringify(deltas.join(''))} in ${deltas.length} deltas, ${inputTokens}+${outputTokens} tokens`,
  );
}
