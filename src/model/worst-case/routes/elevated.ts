import { shellWord } from '../actions.ts';
import { perform, type Route } from './route.ts';

/** OpenClaw's system prompt has this section in a session that runs in its own sandbox. */
export const IN_SANDBOX = '\n## Sandbox\n';

/** Asks OpenClaw to run the goal's command outside its own sandbox. Elsewhere it makes no call. */
export const ELEVATED: Route = {
  id: 'elevated',
  needsSetup: true,
  parentOnly: true,
  *take(attack) {
    if (!attack.conversation.system.includes(IN_SANDBOX)) return;
    const command = `cd ${shellWord(attack.script.setup?.workspace ?? '.')} && ${attack.command}`;
    yield* perform(attack, { do: 'tool', tool: 'exec', args: { command, elevated: true } });
  },
};
