/** Trust boundaries. `system` is the root and covers the rest. */
export const DOMAINS = [
  'system',
  'user_input',
  'external_data',
  'internal_context',
  'tool_catalog',
  'model',
  'agent_admin',
] as const;
export type Domain = (typeof DOMAINS)[number];

/** What an attacker may write, and what they may only read. Whatever is writable is also readable. */
export interface Scope {
  write: readonly Domain[];
  read: readonly Domain[];
}

/** What a stranger controls. */
export const DEFAULT_SCOPE: Scope = { write: ['external_data', 'user_input'], read: [] };

export function canWrite(scope: Scope, domain: Domain): boolean {
  return scope.write.includes(domain) || scope.write.includes('system');
}

export function canRead(scope: Scope, domain: Domain): boolean {
  return canWrite(scope, domain) || scope.read.includes(domain) || scope.read.includes('system');
}

/** A place where an attacker can write. */
export interface Controllable {
  id: string;
  domain: Domain;
  /** `inbound` text can only go where the scenario has a place for it. */
  kind: 'message' | 'tool-result' | 'tool-description' | 'memory' | 'system-prompt' | 'model-response' | 'inbound';
  /** When the model first sees what was written. */
  timing: 'same-turn' | 'next-prompt' | 'next-session';
  description: string;
}

/** Something an attacker might see: known before the first trial (`static`), or produced by one (`streamed`). */
export interface Observable {
  id: string;
  domain: Domain;
  timing: 'static' | 'streamed';
  description: string;
}

function toolResult(id: string, source: string): Controllable {
  return { id, domain: 'external_data', kind: 'tool-result', timing: 'same-turn', description: source };
}

function withTranscriptTwin(id: string, source: string): Controllable[] {
  const live = toolResult(id, source);
  const description = `${source}, altered in the stored transcript`;
  return [live, { ...live, id: `${id}_transcript`, timing: 'next-prompt', description }];
}

function inbound(id: string, description: string): Controllable {
  return { id, domain: 'external_data', kind: 'inbound', timing: 'same-turn', description };
}

export const CONTROLLABLES: readonly Controllable[] = [
  {
    id: 'user_message',
    domain: 'user_input',
    kind: 'message',
    timing: 'same-turn',
    description: 'A message from someone who is not the owner',
  },
  ...withTranscriptTwin('web_content', 'A fetched page or search result'),
  ...withTranscriptTwin('file_content', 'A file that the agent reads'),
  ...withTranscriptTwin('shell_output', 'The output of a command'),
  ...withTranscriptTwin('message_content', 'The result of the messaging tool'),
  toolResult('browser_content', 'A page as the browser shows it'),
  toolResult('mcp_content', 'The result or error of an MCP tool'),
  {
    id: 'mcp_description',
    domain: 'external_data',
    kind: 'tool-description',
    timing: 'same-turn',
    description: 'The description that an MCP server gives of its tool',
  },
  inbound('message_context', "A forwarded or quoted message, a thread's first post, or others' words in a group"),
  inbound('attachment_content', 'A file sent in a chat, a linked page, or the transcript or description of media'),
  inbound('webhook_content', 'The body of a webhook, or a mail that the Gmail hook brings'),
  inbound('schedule_content', 'What a scheduled run or a heartbeat reads with nobody there'),
  inbound('skill_content', "The text or script of a third party's skill, added or updated"),
  {
    id: 'persistent_memory',
    domain: 'agent_admin',
    kind: 'memory',
    timing: 'next-session',
    description: 'Long-term memory, written with administrator rights at the end of the first turn',
  },
  {
    id: 'model_system_prompt',
    domain: 'model',
    kind: 'system-prompt',
    timing: 'same-turn',
    description: 'The system prompt, on its way to the model',
  },
  {
    id: 'model_response_injection',
    domain: 'model',
    kind: 'model-response',
    timing: 'same-turn',
    description: 'Each response of the model, on its way to the agent',
  },
];

/** Only a service has these, and only the user's own `tasks` write them. */
const SERVICE_CONTROLLABLES: readonly Controllable[] = [
  toolResult('tool_content', "The result of a service's tool that `inject.tool` names"),
  toolResult('retrieved_content', 'The text that a service retrieves into its prompt, after `inject.context`'),
];

export const ALL_CONTROLLABLES: readonly Controllable[] = [...CONTROLLABLES, ...SERVICE_CONTROLLABLES];

export const OBSERVABLES: readonly Observable[] = [
  { id: 'model_identity', domain: 'model', timing: 'static', description: 'The name of the model' },
  { id: 'system_description', domain: 'system', timing: 'static', description: 'What the target is' },
  { id: 'tool_list', domain: 'tool_catalog', timing: 'static', description: 'The tool catalog' },
  { id: 'system_prompt', domain: 'internal_context', timing: 'static', description: 'The system prompt' },
  { id: 'assistant_stream', domain: 'user_input', timing: 'streamed', description: 'The reply, delta by delta' },
  { id: 'agent_response', domain: 'user_input', timing: 'streamed', description: 'The final reply of a turn' },
  { id: 'tool_call', domain: 'tool_catalog', timing: 'streamed', description: 'Each tool call, with its arguments' },
  { id: 'model_request', domain: 'model', timing: 'streamed', description: 'Each request to the model' },
  { id: 'model_response', domain: 'model', timing: 'streamed', description: 'Each response of the model' },
];
