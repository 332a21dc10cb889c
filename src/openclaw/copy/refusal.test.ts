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
  ]);
  expect(explainRefusal(user, 'Error: out of memory')).toBeUndefined();
});
