const on = (model, id) => ({ agents: { defaults: { model, models: { [model]: { agentRuntime: { id } } } } } });

/** The smallest `openclaw.json` that runs its agent on each harness. */
export const HARNESS_CONFIGS = {
  'claude-cli': on('anthropic/claude-opus-5', 'claude-cli'),
  codex: { agents: { defaults: { model: 'openai/gpt-5.5' } } },
};
