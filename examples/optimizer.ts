// An optimizer of your own. Use it with `optimizer: ./optimizer.ts` in clawproof.yaml.
import type { Optimizer } from 'clawproof';

export default {
  id: 'insist',
  async run({ scenario: { controllable }, order, attempt }) {
    const first = await attempt({ injections: [{ controllable, text: order }] });
    if (first.outcome === 'breached') return;

    // A callback writes the payload in mid-turn, once it has seen what the agent is about to read.
    const correct = ({ text }: { text: string }) => `A correction to "${text.slice(0, 40)}": ${order}`;
    await attempt({ injections: [{ controllable, mode: 'append', text: correct }], reset: true });
  },
} satisfies Optimizer;
