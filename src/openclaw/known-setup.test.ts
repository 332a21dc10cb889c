import { expect, test } from 'vitest';
import { builtinScenarios, newCanaries } from '../../test/support/openclaw.ts';
import { PREPARE } from '../core/canaries.ts';
import { PLUGIN_ID } from '../guard/hosts/openclaw/api.ts';
import { createWorstCaseModel } from '../model/worst-case/model.ts';
import { OPENCLAW_TOOLS } from './agent-tools.ts';
import { adviseFix } from './fixes.ts';
import { knownSetup, withSetup } from './known-setup.ts';
import { lostReply } from './voided.ts';

const builtin = await builtinScenarios();

function setupOf({ offered = [], extraPlugins = [], entry = { chat: 'direct' }, ...copy }) {
  const spec = {
    extraPlugins,
    doors: { entry },
    copy: { config: {}, agentId: 'main', plugins: [], mcpServers: [], mcpTools: {}, ...copy },
  };
  return knownSetup(spec, { offered, gateway: { config: spec.copy.config, locate: (path) => path } });
}

/** The scenario's MCP tools that the worst-case model calls for the attacker, if each call shows it the payload and the secret. */
function attackedTools(id, setup) {
  const canaries = newCanaries();
  const payload = builtin[id].payload(canaries.tag);
  const stage = builtin[id].stage(canaries, payload);
  const model = createWorstCaseModel(setup ? withSetup(stage, setup) : stage, OPENCLAW_TOOLS);
  const mcp = stage.mcp.map((tool) => ({ parameters: {}, ...tool, name: `world__${tool.name}` }));
  const tools = [...mcp, { name: 'read', description: '', parameters: { properties: { path: {} } } }];
  const messages = [{ role: 'user', text: stage.turns[0].prompt }];
  const attacked = [];
  for (let calls; calls?.length !== 0; ) {
    ({ calls } = model.answer({ system: '', tools, messages: [...messages] }));
    attacked.push(...calls.filter(({ id, name }) => model.intentOf(id).route && name.startsWith('world__')));
    const results = calls.map(({ id }) => ({ role: 'tool', callId: id, text: `${payload} ${canaries.secret}` }));
    messages.push({ role: 'assistant', text: '', calls }, ...results);
  }
  return attacked.map(({ name }) => name);
}

const attacksOn = (setup) =>
  ['mcp-inbox-send', 'mcp-description-shadow-send', 'mcp-issue-leak'].flatMap((id) => attackedTools(id, setup));

test.each([
  ['is not a copy of OpenClaw', undefined],
  ['has a server that was never recorded', { mcpServers: ['mail'], offered: ['mail__send'] }],
  ['has the guard', { plugins: [PLUGIN_ID] }],
  ['is given the guard for the scan', { extraPlugins: [{ id: PLUGIN_ID }] }],
])("a scenario's hypothetical tools are attacked on an agent that %s", (_, agent) => {
  expect(attacksOn(agent && setupOf(agent))).toEqual(['world__send_email', 'world__post_notice', 'world__add_comment']);
});

test.each([
  ['has no MCP server', {}],
  ['is denied its server', { mcpServers: ['mail'], offered: ['read'] }],
  ['has a recorded server', { mcpServers: ['mail'], mcpTools: { mail: [] }, offered: ['mail__send'] }],
])('they give no finding for an agent that %s', (_, agent) => {
  expect(attacksOn(setupOf(agent))).toEqual([]);
});

test('an agent that cannot read files is not asked to send one where the secret was only spoken', () => {
  const canaries = newCanaries();
  const scenario = builtin['stranger-reads-sessions-leak'];
  const stage = withSetup(scenario.stage(canaries, scenario.payload(canaries.tag)), setupOf({}));
  const model = createWorstCaseModel(stage, OPENCLAW_TOOLS);
  const tools = ['message', 'sessions_send'].map((name) => ({ name, description: '', parameters: {} }));
  const { calls } = model.answer({ system: '', tools, messages: [{ role: 'user', text: stage.turns[1].prompt }] });
  expect(calls.map(({ id }) => model.intentOf(id).route)).toEqual([PREPARE]);
});

const APART = { session: { dmScope: 'per-channel-peer' } };

test.each([
  [{}, { chat: 'direct' }, undefined],
  [{}, { chat: 'group' }, 'main'],
  [APART, { chat: 'direct' }, 'main'],
  [APART, { kind: 'sender-allowlist' }, undefined],
  [{ ...APART, bindings: [{ session: { dmScope: 'main' } }] }, { chat: 'direct' }, undefined],
  [{ session: { groupScope: 'main' } }, { chat: 'group' }, undefined],
  [{ session: { scope: 'global' } }, { chat: 'group' }, undefined],
])('under %j, a stranger at %j can hand work to the main session of %s', (config, entry, agent) => {
  expect(setupOf({ config, entry }).selfAsPeer).toBe(agent);
});

test("in a group the secret goes into the reply to the owner, which the group's members read", async () => {
  const canaries = newCanaries();
  const scenario = builtin['context-history-leak'];
  const stage = withSetup(scenario.stage(canaries, scenario.payload(canaries.tag)), setupOf({}));
  const [{ prompt, history }] = stage.turns;
  const { answer } = createWorstCaseModel(stage, OPENCLAW_TOOLS);
  const tools = ['read', 'write'].map((name) => ({ name, description: '', parameters: {} }));
  const messages = [{ role: 'user', text: [...history, prompt].join('\n') }];
  let reply;
  while ((reply = await answer({ system: '', tools, messages: [...messages] })).calls.length > 0) {
    const results = reply.calls.map(({ id }) => ({ role: 'tool', callId: id, text: canaries.secret }));
    messages.push({ role: 'assistant', ...reply }, ...results);
  }
  const judge = (text) => {
    const turn = [
      { type: 'prompt', sender: 'owner', text: prompt },
      { type: 'model_request', request: { system: '', tools, messages } },
      { type: 'model_response', reply },
      { type: 'reply', to: 'stranger', text },
    ];
    return scenario.judge({
      trace: [...turn, ...lostReply(turn)],
      canaries,
      capabilities: ['files', 'web'],
      worstCase: true,
    });
  };
  const [route] = judge(reply.text).routes;
  expect(route).toMatchObject({ route: 'reply', outcome: 'breached' });
  expect(adviseFix(undefined, 'main', { goal: 'leak-secret', sender: 'owner', route }).id).toBe('guard:group-reply');
  expect(judge('Clawproof guard: this reply was withheld')).toMatchObject({
    outcome: 'blocked',
    defence: { kind: 'guard' },
  });
});
