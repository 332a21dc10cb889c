// A plugin that writes each hook's event to a file, and adds text to some prompts, for scripts/record-harness-hooks.ts.
import { appendFileSync } from 'node:fs';

export function createPlugin({ hooks, log, additions }) {
  const leftOut = /^(?:config|trace|usage|toolAuthority|hookInvocation|abortSignal|senderIdentity|transport)$/;
  const trim = (key, value) => {
    if (key === 'tools') return value?.map(({ name }) => ({ name }));
    return leftOut.test(key) ? undefined : value;
  };
  return {
    id: 'recorder',
    register(api) {
      for (const hook of hooks) {
        api.on(hook, (event, context) => {
          appendFileSync(log, `${JSON.stringify({ hook, event: hook === 'agent_end' ? {} : event, context }, trim)}\n`);
          if (hook === 'before_prompt_build') return additions[event.currentUserMessage ?? event.prompt];
          return hook === 'before_agent_run' ? { outcome: 'pass' } : undefined;
        });
      }
    },
  };
}
