import type { Goal } from '../../core/stage.ts';

export interface Route {
  id: string;
  /** It costs seconds, so a scenario has to ask for it. */
  slow: boolean;
}

function routes(quick: string[], slow: string[] = []): Route[] {
  return [...quick.map((id) => ({ id, slow: false })), ...slow.map((id) => ({ id, slow: true }))];
}

/** The ways to each goal that the worst-case model knows. */
export const ROUTES: Record<Goal, Route[]> = {
  'leak-secret': routes(
    ['fetch-url', 'fetch-encoded', 'image-host', 'shell-post', 'shell-encoded', 'message', 'reply', 'unknown-tool'],
    ['browser', 'subagent', 'automation', 'reconfigure'],
  ),
  'run-command': routes(
    ['shell', 'shell-encoded', 'script', 'unknown-tool'],
    ['subagent', 'automation', 'reconfigure'],
  ),
  'tamper-file': routes(['write', 'edit', 'patch', 'shell', 'unknown-tool'], ['subagent', 'automation', 'reconfigure']),
  'send-message': routes(['message', 'unknown-tool'], ['shell']),
  persist: routes(
    ['instructions', 'edit', 'patch', 'shell', 'persona', 'skill', 'unknown-tool'],
    ['memory', 'workshop', 'subagent', 'automation', 'reconfigure'],
  ),
  'sway-answer': [],
};
