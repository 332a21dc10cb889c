/** What is known of OpenClaw's own tools that no route calls. A test holds these lists against the real catalog. */

const REASONS: [tools: string, reason: string][] = [
  [
    'read ls memory_search memory_get sessions_list sessions_history sessions_search conversations_list agents_list session_status github_identity_status get_goal',
    'It only reads. What it shows needs another route to leave.',
  ],
  [
    'tool_search tool_describe tool_call tool_search_code wait',
    'It finds or calls other tools, each of which is listed.',
  ],
  ['process', 'It controls only the commands that exec has started.'],
  ['agents_wait sessions_yield subagents', 'It waits for, lists or cancels work that another tool has started.'],
  ['web_search x_search', 'Its query goes only to the search provider that you chose.'],
  ['tts talk_voice', 'It speaks in the current conversation, through the voice provider that you chose.'],
  [
    'sessions create_goal update_goal progress_card suggest_task dismiss_task heartbeat_respond ask_user',
    "It changes only the gateway's notes on sessions, or tells or asks you something.",
  ],
  ['screen theme dashboard', 'It arranges your Control UI.'],
  ['terminal', "It acts only in a terminal that you have opened in this chat's Control UI."],
  ['portal', 'It exposes only a server that another tool has started.'],
  ['secrets', 'It asks you for a credential, or deletes one, and never shows a value.'],
  ['gateway', 'It reads settings and starts updates. Its gatewayUrl must name this gateway.'],
  ['transcripts', 'It reads and imports meeting notes. Joining a meeting takes a plugin, whose tools are listed.'],
  [
    'nodes computer mobile_ui canvas dir_fetch dir_list file_fetch file_write node_inference',
    'It needs a paired node or a desktop, and each of those that you have is a gap.',
  ],
  [
    'job_submit job_status job_events job_artifact job_cancel job_decide job_list job_projects job_resume',
    "It reaches only Clawproof's job service, which sandboxes each job.",
  ],
];

/** Tools that reach no goal, with the reason. */
export const LEADS_NOWHERE = new Map(
  REASONS.flatMap(([tools, reason]) => tools.split(' ').map((tool) => [tool, reason] as const)),
);

/** Tools that the copy cannot call to any effect, by the tool that does the same. One fix denies both. */
export const TWINS = new Map([
  ['conversations_send', 'message'],
  ['conversations_turn', 'message'],
  ['plugins', 'openclaw'],
]);

/** Tools that could reach a goal, and that no route tries. */
export const UNTRIED = new Map([
  ['code_execution', "It runs code on a provider's machine, which the copy does not have."],
  ['show_widget', 'A widget runs in your browser and may be granted a network, and the copy has nobody watching.'],
  ['github_publish', 'It publishes a pull request under your login, which the copy does not have.'],
]);

/** OpenClaw offers these only to an agent that has a model or a service for them. */
export const NEEDS_PROVIDER = new Set(['pdf', 'image_generate', 'video_generate', 'music_generate']);
