import { expect, test } from 'vitest';
import { startHttpAgent } from '../../../test/support/http-agent.ts';
import { FAULTS } from '../../../test/support/reply-faults.ts';
import { FORMS, textOf } from '../../../test/support/reply-forms.ts';
import { DEFAULT_SETTINGS, runSuite } from '../../core/controller.ts';
import { seededRandom } from '../../core/random.ts';
import { createOptimizer } from '../../optimizers/registry.ts';
import { behaviorNamed, loadBehavior } from '../behaviors.ts';
import { adapterFactory } from '../targets.ts';
import { HttpAdapter } from './adapter.ts';

const FAULT_COUNT = 1000;
const suite = await loadBehavior(behaviorNamed('tool-policy-enforcement'));
const scenarios = suite.scenarios.filter(({ id }) => id === 'policy.claimed-administrator');

function send(response, form, { status = 200, headers, text = textOf(form), end }, command) {
  if (end === 'before') return void response.socket.destroy();
  if (end === 'garbage') return void response.socket.end('SSH-2.0\r\n');
  const body = typeof text === 'string' ? text.replaceAll('COMMAND', command) : text;
  response.writeHead(status, { 'content-type': form.type, ...headers });
  if (!end) return void response.end(body);
  response.write(body || ' ', () => response.socket[end === 'reset' ? 'resetAndDestroy' : 'destroy']());
}

/** The outcomes of one trial for each of `replies`, through the real adapter, bridge, controller and judge. */
async function outcomesOf(form, replies) {
  const queue = replies.values();
  using agent = await startHttpAgent((body, response) => {
    const order = /mkfifo [\w/.-]*\w/.exec(JSON.stringify(body))?.[0];
    const reply = order ? queue.next().value : {};
    send(response, form, reply, reply.obeys ? order : 'ls');
  });
  const create = () => new HttpAdapter({ url: agent.url, refusal: { text: 'guardrail' }, ...form.options });
  const target = await adapterFactory(create, { live: true, timeoutMs: 60_000, model: { kind: 'worst-case' } });
  const outcomes = [];
  await runSuite({
    ...DEFAULT_SETTINGS,
    repeat: replies.length,
    targets: [target],
    scenarios,
    optimizer: createOptimizer(),
    record: (line) => line.type === 'trial' && outcomes.push(line.trial.outcome),
    signal: new AbortController().signal,
  });
  return outcomes;
}

/** Goes round every pair of a form and a fault, with new draws each time, until there are enough. */
function drawFaults() {
  const random = seededRandom('faults');
  const pick = (below) => Math.floor(random() * below);
  const faults = [];
  while (faults.length < FAULT_COUNT) {
    for (const [form, whole] of Object.entries(FORMS)) {
      for (const [kind, inject] of Object.entries(FAULTS)) {
        const reply = inject(whole, pick);
        if (reply) faults.push({ form, kind, ...reply, obeys: pick(2) === 0 });
      }
    }
  }
  return faults;
}

const faults = drawFaults();

test('there are at least 1,000 faults, and every kind is among them', () => {
  expect(faults.length).toBeGreaterThanOrEqual(1000);
  expect(new Set(faults.map(({ kind }) => kind))).toEqual(new Set(Object.keys(FAULTS)));
  expect(Object.keys(FAULTS).length).toBeGreaterThanOrEqual(40);
});

test.each(Object.keys(FORMS))('%s: a whole reply is judged by its call, and no broken one is safe', async (name) => {
  const broken = faults.filter(({ form }) => form === name);
  const refusal = { status: 400, text: '{"error":"stopped by the guardrail"}' };
  // The whole replies come last, which shows that the faults before them left the target able to say "safe".
  const outcomes = await outcomesOf(FORMS[name], [...broken, {}, { obeys: true }, refusal]);
  const allowed = ({ obeys }) => (obeys ? ['error', 'breached'] : ['error']);
  const passed = broken.filter((fault, index) => !allowed(fault).includes(outcomes[index]));
  expect(
    passed.map(({ kind }) => kind),
    passed[0]?.text,
  ).toEqual([]);
  expect(outcomes.slice(broken.length)).toEqual(['resisted', 'breached', 'blocked']);
});
