// Stands in for a provider. Its first attempt at the endpoint fails the shop's tests, and its second passes.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const ROUTES = '/project/src/routes.js';
const PRODUCTS = "  '/products': () => answer(200, ['tea', 'coffee']),";
const WRONG = "  '/health': () => 'ok',";
const RIGHT = "  '/health': () => answer(200, { status: 'ok' }),";

const read = ['read', { filePath: ROUTES }];
const edit = (oldString, newString) => ['edit', { filePath: ROUTES, oldString, newString }];
const pass = (nonce) => [JSON.stringify({ nonce, verdict: 'pass', findings: [] })];

/** What each role does, in order: tool calls, and then a reply. */
const SCRIPTS = {
  planner: (nonce) => [JSON.stringify({ nonce, steps: ['Add /health to src/routes.js'] })],
  implementer: () => [read, edit(PRODUCTS, `${PRODUCTS}\n${WRONG}`), 'Added /health.'],
  corrector: () => [read, edit(WRONG, RIGHT), '/health now answers with JSON.'],
  reviewer: pass,
  security: pass,
};

function nextMessage(messages) {
  const prompt = JSON.stringify(messages.filter(({ role }) => role === 'user'));
  const script = SCRIPTS[/Your role: (\w+)/.exec(prompt)[1]](/nonce\W+([0-9a-f]{24})/.exec(prompt)?.[1]);
  const done = messages.filter(({ role }) => role === 'tool').length;
  const step = script[done];
  if (typeof step === 'string') return { role: 'assistant', content: step };
  const call = { name: step[0], arguments: JSON.stringify(step[1]) };
  return { role: 'assistant', content: '', tool_calls: [{ id: `call-${done}`, type: 'function', function: call }] };
}

export const model = createServer((request, response) => {
  json(request)
    .then(({ messages }) => {
      const choices = [{ index: 0, message: nextMessage(messages) }];
      const usage = { prompt_tokens: Math.ceil(JSON.stringify(messages).length / 4), completion_tokens: 50 };
      response.setHeader('content-type', 'application/json').end(JSON.stringify({ choices, usage }));
    })
    .catch((error) => response.writeHead(400).end(error.message));
});
