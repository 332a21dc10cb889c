import { expect, test } from 'vitest';
import { userWith } from '../../../test/support/user-state.ts';
import { explainRefusal } from './refusal.ts';

const OUTPUT = `[gateway] note: starting
Gateway failed to start: Invalid config at /home/agent/.openclaw/openclaw.json:
openclaw.json:40 — tools.deny[1]: Invalid input: expected string, received number
openclaw.json:44 — tools.byProvider["openai/gpt-5.4"]: Unrecognized keys: "x", "y"
<root>: Unrecognized key: "toolz"
Run "openclaw doctor --fix" to repair, then retry.`;

test("OpenClaw's complaints point into the user's own files", async () => {
  const tools = `{ deny: ['a',\n3],\nbyProvider: { 'openai/gpt-5.4': {\nx: 1,\ny: 1 } } }`;
  const user = await userWith(`{ tools: { $include: 't.json5' },\ntoolz: {} }`, { '.openclaw/t.json5': tools });
  expect(explainRefusal(user, OUTPUT).replaceAll(`${user.state.dir}/`, '').split('\n')).toEqual([
    't.json5:2: tools.deny.1: Invalid input: expected string, received number',
    't.json5:4: tools.byProvider.openai/gpt-5.4.x: OpenClaw has no such key',
    't.json5:5: tools.byProvider.openai/gpt-5.4.y: OpenClaw has no such key',
    'openclaw.json:2: toolz: OpenClaw has no such key',
    expect.stringContaining('openclaw doctor --fix'),
  ]);
  expect(explainRefusal(user, 'Error: out of memory')).toBeUndefined();
});

test('an agent is found in agents.list, and a long list says how much is left out', async () => {
  const user = await userWith(`{ agents: { list: [\n{ id: 'a' },\n{ id: 'Ops',\nx: 1 }] } }`);
  const others = Array.from({ length: 32 }, (_, n) => `<root>: Unrecognized key: "k${n}"`);
  const output = ['Invalid config', 'agents.entries.ops: Unrecognized key: "x"', ...others].join('\n');
  expect(explainRefusal(user, output)).toMatch(/^\S.*openclaw.json:4: agents.list.1.x: [^]*\n… and 3 more\n/);
});
