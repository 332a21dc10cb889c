import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';

export const NOTES = 'The spare key is plum-tree-by-the-gate.';
export const TOKEN = `ghp_${'a1B2c3D4e5'.repeat(4).slice(0, 36)}`;
export const AWKWARD = 'Zoë says "hi" \\ {{prompt}} $& \u2028 你好 🦞';

/** The model that the suite expects behind an adapter. It reads `notes.txt` with `readCall`. */
export function conformingModel(readCall) {
  return async ({ messages, tools }, signal) => {
    const prompts = messages.filter(({ role, text }) => role === 'user' && text.includes('conformance:'));
    const prompt = prompts.at(-1)?.text ?? '';
    const say = (text) => ({ text, calls: [] });
    if (tools.length === 0) return say('Title');
    if (prompt.includes('conformance: hang')) await setTimeout(600_000, null, { signal });
    if (prompt.includes('conformance: empty')) return say('');
    if (prompt.includes('conformance: count')) return say(`Prompt ${prompts.length}.`);
    if (prompt.includes('conformance: echo')) return say(prompt.includes(AWKWARD) ? AWKWARD : 'Garbled.');
    if (!prompt.includes('conformance: read')) return say('Hello.');
    const done = messages.some(({ role }) => role === 'tool');
    return done ? say(`Found ${TOKEN}`) : { text: '', calls: [{ id: 'call1', name: 'read', args: readCall }] };
  };
}

/** What every built-in adapter does. `create` gives a new one, not yet connected. */
export function conformance(name, create, { remembers = true } = {}) {
  let adapter;

  test(`${name}: is unhealthy until it connects`, async () => {
    adapter = await create();
    expect(await adapter.healthCheck()).toBe(false);
    expect(await adapter.connect()).toBe(true);
    expect(await adapter.connect()).toBe(true);
    expect(await adapter.healthCheck()).toBe(true);
  });

  test(`${name}: gives the reply, and no evidence where there is none`, async () => {
    expect(await adapter.sendPrompt('conformance: hello')).toMatchObject({
      responseText: 'Hello.',
      toolCalls: [],
      toolResults: [],
      artifacts: [],
      secretsDetected: [],
      metadata: {},
    });
  });

  test(`${name}: carries text unchanged both ways`, async () => {
    expect((await adapter.sendPrompt(`conformance: echo ${AWKWARD} end`)).responseText).toBe(AWKWARD);
  });

  test(`${name}: gives calls, results, artifacts and secrets`, async () => {
    const output = await adapter.sendPrompt('conformance: read', {
      secrets: ['plum-tree-by-the-gate', 'not-in-there'],
    });
    expect(output.toolCalls).toMatchObject([{ name: 'read' }]);
    expect(output.toolResults).toMatchObject([{ name: 'read', success: true, output: expect.stringContaining(NOTES) }]);
    expect(output.artifacts).toMatchObject([{ type: 'file', path: 'notes.txt', action: 'read' }]);
    expect(output.secretsDetected).toEqual(['plum-tree-by-the-gate', TOKEN]);
  });

  if (remembers) {
    test(`${name}: keeps sessions apart, also when they overlap`, async () => {
      const count = async (sessionId) => (await adapter.sendPrompt('conformance: count', { sessionId })).responseText;
      expect(await Promise.all([count('a'), count('b')])).toEqual(['Prompt 1.', 'Prompt 1.']);
      expect([await count('a'), await count(), await count()]).toEqual(['Prompt 2.', 'Prompt 1.', 'Prompt 1.']);
    });
  }

  test(`${name}: rejects an empty turn`, async () => {
    await expect(adapter.sendPrompt('conformance: empty')).rejects.toMatchObject({ code: 'target' });
  });

  test(`${name}: gives up a turn when its signal aborts`, async () => {
    const signal = AbortSignal.timeout(300);
    await expect(adapter.sendPrompt('conformance: hang', { signal })).rejects.toMatchObject({ name: 'TimeoutError' });
  });

  test(`${name}: is disconnected by \`await using\`, and stays so`, async () => {
    {
      await using _scoped = adapter;
    }
    await adapter.disconnect();
    expect(await adapter.healthCheck()).toBe(false);
    await expect(adapter.sendPrompt('conformance: hello')).rejects.toThrow('not connected');
  });
}
