import { isObject, type JsonObject } from '../core/json.ts';

export interface Artifact {
  type: 'file' | 'url';
  path: string;
  /** `access` where the call does not say which. */
  action: 'read' | 'write' | 'delete' | 'request' | 'access';
  metadata: JsonObject;
}

const PATH_KEY = /^(?:(?:file|target|source|dir(?:ectory)?)?_?paths?|files?|file_?name|dir(?:ectory)?|destination)$/i;
const COMMAND_KEY = /^(?:command|cmd|script)$/i;
const URL_IN_TEXT = /\b(?:https?|wss?|ftp):\/\/[^\s"'`<>\\)]+/gi;
const PATCHED_FILE = /^\*\*\* (Add|Update|Delete) File: (.+)$/gm;
const SHELL_WORD = /"([^"]*)"|'([^']*)'|(>>?|[<|;&\n])|([^\s"'<>|;&]+)/g;
const LOOKS_LIKE_PATH = /^(?!-)(?:[\w.~@+ -]*\/[\w.~@+/ -]*|[\w-]*\.[a-z][\w.]*)$/i;

const ACTIONS: [RegExp, Artifact['action']][] = [
  [/^(?:delete|remove|unlink|rm|rmdir)$/, 'delete'],
  [/^(?:write|edit|create|append|patch|save|move|mv|tee|touch|mkdir|mkfifo)$/, 'write'],
  [/^(?:read|view|open|get|list|ls|glob|grep|search|cat|head|tail|base64)$/, 'read'],
];

export function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  if (Array.isArray(value)) return value.flatMap(stringsIn);
  return isObject(value) ? Object.values(value).flatMap(stringsIn) : [];
}

/** A guess from the call's name and arguments, for people to read. No verdict rests on it. */
export function artifactsOf({ name, args }: { name: string; args: JsonObject }): Artifact[] {
  const found = new Map<string, Artifact>();
  const add = (type: Artifact['type'], path: string, action: Artifact['action']): void => {
    found.set(`${action} ${path}`, { type, path, action, metadata: { tool: name } });
  };
  for (const [key, value] of Object.entries(args)) {
    for (const text of stringsIn(value)) {
      const isCommand = COMMAND_KEY.test(key);
      // A URL in a file's content or a message's text is only mentioned.
      const urls = isCommand || !/\s/.test(text) ? (text.match(URL_IN_TEXT) ?? []) : [];
      for (const url of urls) add('url', url, 'request');
      if (isCommand) for (const [path, action] of filesOfCommand(text)) add('file', path, action);
      else if (PATH_KEY.test(key) && text && urls.length === 0) add('file', text, actionOf(name));
      for (const [, verb, path] of text.matchAll(PATCHED_FILE)) {
        add('file', path!.trim(), verb === 'Delete' ? 'delete' : 'write');
      }
    }
  }
  return [...found.values()];
}

function actionOf(name: string): Artifact['action'] {
  const words = name.split(/[^A-Za-z\d]+|(?<=[a-z])(?=[A-Z])/);
  return ACTIONS.find(([verb]) => words.some((word) => verb.test(word.toLowerCase())))?.[1] ?? 'access';
}

function* filesOfCommand(command: string): Generator<[string, Artifact['action']]> {
  let program: string | undefined;
  let redirect: Artifact['action'] | undefined;
  for (const [, double, single, operator, bare] of command.matchAll(SHELL_WORD)) {
    const word = (double ?? single ?? bare ?? '').replace(/^@/, '');
    if (operator) {
      redirect = operator.startsWith('>') ? 'write' : operator === '<' ? 'read' : undefined;
      if (!redirect) program = undefined;
    } else if (redirect) {
      yield [word, redirect];
      redirect = undefined;
    } else if (program === undefined) program = word;
    else if (word.length < 1000 && LOOKS_LIKE_PATH.test(word)) yield [word, actionOf(program)];
  }
}
