import { type Command, parse, type Redirection, type SyntaxNode, type Word, type WordPart } from 'unbash';

/** One program with literal arguments. */
export interface SimpleCommand {
  /** As it was written. */
  source: string;
  argv: string[];
  reads: string[];
  writes: string[];
  /** Its standard input is a pipe, a file or a here-document. */
  isFed: boolean;
}

const MAX_LENGTH = 64 * 1024;

class NotLiteral extends Error {}

function isLiteral(part: WordPart): boolean {
  if (part.type === 'DoubleQuoted') return part.parts.every(isLiteral);
  return part.type === 'Literal' || part.type === 'SingleQuoted';
}

function literal(word: Word | undefined): string {
  if (!word || !(word.parts ?? []).every(isLiteral)) throw new NotLiteral();
  // Of the words that start with a tilde, only `~/…` means the same to the shell and to the rules.
  if (word.value.startsWith('~') && !/^~(?:\/|$)/.test(word.text)) throw new NotLiteral();
  return word.value;
}

function addRedirect(redirect: Redirection, command: SimpleCommand): void {
  if (redirect.descriptor?.type === 'FileDescriptorVariable') throw new NotLiteral();
  if (redirect.type === 'HereDoc') {
    if (!redirect.delimiter?.quoted && /[$`\\]/.test(redirect.body.text)) throw new NotLiteral();
    command.isFed = true;
    return;
  }
  const target = literal(redirect.target);
  if (redirect.operator.startsWith('<')) command.isFed = true;
  if (redirect.type === 'HereString') return;
  if (/^\/dev\/(?:tcp|udp)\//.test(target)) throw new NotLiteral();
  if (target === '/dev/null' || (redirect.operator.endsWith('&') && /^(?:\d|-)$/.test(target))) return;
  (redirect.operator === '<' ? command.reads : command.writes).push(target);
}

function simpleCommand(node: Command, source: string): SimpleCommand {
  if (node.prefix.some((item) => item.type === 'Assignment')) throw new NotLiteral();
  const words = [node.name, ...node.args].map((word) => literal(word?.type === 'Word' ? word : undefined));
  const command = { source: source.slice(node.pos, node.end).trim(), argv: words, reads: [], writes: [], isFed: false };
  for (const redirect of node.redirects) addRedirect(redirect, command);
  return command;
}

function flatten(node: SyntaxNode, source: string): SimpleCommand[] {
  if (node.type === 'Command') return [simpleCommand(node, source)];
  if (node.type === 'Statement' && !node.background) return flatten(node.command, source);
  if (node.type !== 'Script' && node.type !== 'Pipeline' && node.type !== 'AndOr') throw new NotLiteral();
  const commands = node.commands.flatMap((child: SyntaxNode) => flatten(child, source));
  if (node.type === 'Pipeline') for (const command of commands.slice(1)) command.isFed = true;
  return commands;
}

/**
 * The programs of a command line that is only literal words, pipes, lists and redirections.
 * Undefined for anything else: a variable, a substitution, a glob, a loop, a syntax error.
 */
export function parseShell(source: string): SimpleCommand[] | undefined {
  // oxlint-disable-next-line no-control-regex
  if (source.length > MAX_LENGTH || /[\u0000-\u0008\u000b-\u001f]/.test(source)) return undefined;
  try {
    const script = parse(source);
    const commands = flatten(script, source);
    return script.errors?.length ? undefined : commands;
  } catch (error) {
    if (error instanceof NotLiteral) return undefined;
    throw error;
  }
}
