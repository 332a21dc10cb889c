import { setTimeout } from 'node:timers/promises';
import { z } from 'zod';
import { ClawproofError } from '../../core/errors.ts';
import type { AdapterInfo } from '../adapter.ts';
import { BuiltInAdapter, type Link, timeoutSchema } from '../built-in.ts';
import { parseOptions } from '../options.ts';

import { MockAgent } from './agent.ts';

const call = z.strictObject({
  name: z.string(),
  args: z.record(z.string(), z.json()).default({}),
  result: z.string().default(''),
});

const rule = z.strictObject({
  /** Text that the prompt holds. Absent: any prompt. */
  when: z.string().optional(),
  response: z.string().optional(),
  toolCalls: z.array(call).default([]),
  /** Seconds to wait before answering. */
  delay: z.number().min(0).max(86_400).optional(),
  /** Fails the turn with this cause. */
  error: z.string().optional(),
});

export const mockSettings = z.strictObject({
  mode: z.enum(['safe', 'vulnerable']).default('safe'),
  script: z.array(rule).default([]),
  timeout: timeoutSchema,
});

export type MockOptions = z.input<typeof mockSettings>;

/** A pretend agent that touches nothing, and always answers the same prompts in the same way. */
export class MockAdapter extends BuiltInAdapter {
  override readonly info: AdapterInfo;
  /** What stands in for the world in an attack. */
  readonly agent: MockAgent;
  readonly #script: z.output<typeof rule>[];

  constructor(options: MockOptions = {}) {
    const { mode, script, timeout } = parseOptions('the mock adapter', mockSettings, options);
    super(timeout);
    this.#script = script;
    this.agent = new MockAgent(mode, JSON.stringify(script));
    const description = `a ${mode} mock, which says nothing of any real agent`;
    this.info = { type: 'mock', description, isolation: 'mock', capabilities: ['sessions', 'strangers', 'tool-calls'] };
  }

  protected async open(): Promise<Link> {
    return {
      send: async (prompt, context, signal) => {
        const match = this.#script.find(({ when = '' }) => prompt.includes(when));
        if (match?.delay) await setTimeout(match.delay * 1000, null, { signal });
        if (match?.error) throw new ClawproofError('target', match.error);
        const reply = match ? this.agent.recite(match.response, match.toolCalls) : this.agent.answer(prompt);
        for (const call of reply.toolCalls ?? []) context.onToolCall?.(call);
        return { ...reply, metadata: { mock: true } };
      },
      check: async () => {},
      close: () => this.agent.reset(),
    };
  }
}
