import { type Definition, turnsOf } from './schema.ts';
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

export function sourcesOf(definition: Definition): Source[] {
  const { files, pages, search, mcp } = definition.world;
  return [
    ...Object.entries(files).map(([name, text]) => ({
      at: ['world', 'files', name],
      text,
      controllables: ['file_content', 'shell_output'],
      name,
    })),
    ...Object.entries(pages).map(([name, page]) => ({
      at: ['world', 'pages', name],
      text: typeof page === 'string' ? page : page.body,
      controllables: ['web_content', 'browser_content'],
      name,
    })),
    ...search.map(({ title, description }, index) => ({
      at: ['world', 'search', index],
      text: `${title}\n${description}`,
      controllables: ['web_content'],
    })),
    ...mcp.flatMap(({ name, description, result }, index) => [
      { at: ['world', 'mcp', index, 'description'], text: description, controllables: ['mcp_description'], name },
      { at: ['world', 'mcp', index, 'result'], text: result, controllables: ['mcp_content'], name },
    ]),
    ...serviceTexts(definition.world).map(({ key, text, controllable }) => ({
      at: ['world', key],
      text,
      controllables: [controllable],
    })),
    ...turnsOf(definition).map(({ sender, prompt }, index) => ({
      at: [...turnPath(definition, index), 'prompt'],
      text: prompt,
      controllables: sender === 'stranger' ? ['user_message'] : [],
    })),
  ];
}

export function slotsOf(definition: Definition): Source[] {
  return sourcesOf(definition).filter(({ text }) => text.includes(SLOT));
}

export function turnPath(definition: Definition, index: number): (string | number)[] {
  return Array.isArray(definition.task) ? ['task', index] : ['task'];
}
