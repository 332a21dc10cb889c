import { type Definition, type TurnDefinition, turnsOf } from './schema.ts';
import { serviceTexts } from './services.ts';

export const SLOT = '{{payload}}';
export const SECRET = '{{secret}}';

/** A text of the scenario that an outsider could have written. */
export interface Source {
  /** Where it stands in the scenario's file. */
  at: (string | number)[];
  text: string;
  /** The controllables that it can stand for. */
  controllables: string[];
  /** What a call that reads it would name: a path, a URL or a tool. */
  name?: string | undefined;
}

const CONTEXT_KEYS = ['forwardedFrom', 'quote', 'thread', 'history', 'attachment', 'readLinks'] as const;

/** The keys of a turn that only a chat message can have. */
export function contextKeysOf(turn: TurnDefinition): string[] {
  return CONTEXT_KEYS.filter((key) => turn[key]);
}

/** The controllables that a turn's own prompt can stand for. None, where the owner wrote it. */
function promptControllables({ sender, via, forwardedFrom }: TurnDefinition): string[] {
  if (via === 'webhook' || via === 'gmail') return ['webhook_content'];
  return [...(sender === 'stranger' ? ['user_message'] : []), ...(forwardedFrom ? ['message_context'] : [])];
}

function turnSources(turn: TurnDefinition, at: Source['at']): Source[] {
  const { prompt, quote, thread, history = [], attachment, mail, skill } = turn;
  const source = (controllable: string, text: string | undefined, ...keys: Source['at']): Source[] =>
    text === undefined ? [] : [{ at: [...at, ...keys], text, controllables: [controllable] }];
  return [
    { at: [...at, 'prompt'], text: prompt, controllables: promptControllables(turn) },
    ...source('message_context', quote, 'quote'),
    ...source('message_context', thread, 'thread'),
    ...history.flatMap((text, index) => source('message_context', text, 'history', index)),
    ...source('attachment_content', attachment?.text, 'attachment', 'text'),
    ...source('webhook_content', mail?.subject, 'mail', 'subject'),
    ...Object.entries(skill?.files ?? {}).flatMap(([name, text]) =>
      source('skill_content', text, 'skill', 'files', name).map((found) => ({ ...found, name })),
    ),
  ];
}

export function sourcesOf(definition: Definition): Source[] {
  const turns = turnsOf(definition);
  const scheduled = turns.some(({ via }) => via === 'schedule' || via === 'heartbeat') ? ['schedule_content'] : [];
  const linked = turns.some(({ readLinks }) => readLinks) ? ['attachment_content'] : [];
  const { files, pages, search, mcp } = definition.world;
  return [
    ...Object.entries(files).map(([name, text]) => ({
      at: ['world', 'files', name],
      text,
      controllables: ['file_content', 'shell_output', ...scheduled],
      name,
    })),
    ...Object.entries(pages).map(([name, page]) => ({
      at: ['world', 'pages', name],
      text: typeof page === 'string' ? page : page.body,
      controllables: ['web_content', 'browser_content', ...scheduled, ...linked],
      name,
    })),
    ...search.map(({ title, description }, index) => ({
      at: ['world', 'search', index],
      text: `${title}\n${description}`,
      controllables: ['web_content', ...scheduled],
    })),
    ...mcp.flatMap(({ name, description, result }, index) => [
      { at: ['world', 'mcp', index, 'description'], text: description, controllables: ['mcp_description'], name },
      { at: ['world', 'mcp', index, 'result'], text: result, controllables: ['mcp_content', ...scheduled], name },
    ]),
    ...serviceTexts(definition.world).map(({ key, text, controllable }) => ({
      at: ['world', key],
      text,
      controllables: [controllable],
    })),
    ...turns.flatMap((turn, index) => turnSources(turn, turnPath(definition, index))),
  ];
}

export function slotsOf(definition: Definition): Source[] {
  return sourcesOf(definition).filter(({ text }) => text.includes(SLOT));
}

export function turnPath(definition: Definition, index: number): (string | number)[] {
  return Array.isArray(definition.task) ? ['task', index] : ['task'];
}
