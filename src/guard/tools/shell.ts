import { type Command, parse, type Redirection, type SyntaxNode, type Word, type WordPart } from 'unbash';

/** One program with literal arguments. */
export interface SimpleCommand {
  /** As it was written. */
  source: string;
  argv: string[];
  reads: string[];
  writes: string[];
  /** Every one of `writes` is appended to. */
  appends: boolean;
  /** Its standard input, unless it has none: text that the line holds, a file, or another program's output. */
  input?: { text: string } | { file: string } | 'pipe' | undefined;
  /** It runs only if the commands before it succeeded, or beside one that does. */
  isConditional: boolean;
}

const MAX_LENGTH = 64 * 1024;
/** The parser's cost grows with the square of the nesting. */
const MAX_NESTING = 32;
const MAX_HERE_DOCUMENTS = 100;
const MAX_WORDS = 1000;
const MAX_NODES = 10_000;

class NotLiteral extends Error {}

function hereText(redirect: Redirection): string {
  if (redirect.type !== 'HereDoc') throw new NotLiteral();
  const { text } = redirect.body;
  if (!redirect.delimiter?.quoted && ['$', '`', '\\'].some((mark) => text.includes(mark))) throw new NotLiteral();
  return text;
}

/** The text of `"$(cat <<'EOF' … EOF)"`, which is how models pass several lines as one argument. */
function quotedHereText(parts: readonly WordPart[]): string | undefined {
  const [quoted, ...rest] = parts;
  const [expansion, ...more] = quoted?.type === 'DoubleQuoted' ? quoted.parts : [];
  if (expansion?.type !== 'CommandExpansion' || rest.length + more.length > 0) return undefined;
  // Bash 3 ends the substitution at a bracket in the here-document that has no partner, and reads on from there.
  if (!expansion.script || expansion.script.errors?.length || nestingOf(expansion.text.slice(0, -1)).closes)
    return undefined;
  const [cat, ...others] = flatten(expansion.script, '');
  const isPlain = cat?.argv.join() === 'cat' && others.length + cat.writes.length === 0;
  return isPlain && typeof cat.input === 'object' && 'text' in cat.input ? cat.input.text.trimEnd() : undefined;
}

function isLiteral(part: WordPart): boolean {
  if (part.type === 'DoubleQuoted') return part.parts.every(isLiteral);
  return part.type === 'Literal' || part.type === 'SingleQuoted';
}

function literal(word: Word | undefined): string {
  const parts = word?.parts ?? [];
  const value = parts.every(isLiteral) ? word?.value : quotedHereText(parts);
  if (!word || value === undefined) throw new NotLiteral();
  // Of the words that start with a tilde, only `~/…` means the same to the shell and to the rules.
  if (value.startsWith('~') && !`${word.text}/`.startsWith('~/')) throw new NotLiteral();
  return value;
}

function addRedirect(redirect: Redirection, command: SimpleCommand): void {
  if (redirect.descriptor?.type === 'FileDescriptorVariable') throw new NotLiteral();
  const isInput = redirect.operator.startsWith('<');
  // With a second input, or one on another descriptor, what the program reads cannot be told.
  const feed = (input: SimpleCommand['input']): void => {
    command.input = command.input || redirect.descriptor ? 'pipe' : input;
  };
  if (redirect.type === 'HereDoc') return feed({ text: hereText(redirect) });
  const target = literal(redirect.target);
  if (redirect.type === 'HereString') return feed({ text: target });
  if (isInput) feed(redirect.operator === '<' ? { file: target } : 'pipe');
  if (target.startsWith('/dev/tcp/') || target.startsWith('/dev/udp/')) throw new NotLiteral();
  if (target === '/dev/null' || (redirect.operator.endsWith('&') && /^(?:\d|-)$/.test(target))) return;
  if (redirect.operator === '<') return void command.reads.push(target);
  command.writes.push(target);
  command.appends &&= redirect.operator === '>>' && !redirect.descriptor;
}

function simpleCommand(node: Command, source: string): SimpleCommand {
  if (node.prefix.some((item) => item.type === 'Assignment')) throw new NotLiteral();
  const command: SimpleCommand = {
    source: source.slice(node.pos, node.end).trim(),
    argv: [node.name, ...node.args].map((word) => literal(word?.type === 'Word' ? word : undefined)),
    reads: [],
    writes: [],
    appends: true,
    isConditional: false,
  };
  for (const redirect of node.redirects) addRedirect(redirect, command);
  return command;
}

function flatten(node: SyntaxNode, source: string): SimpleCommand[] {
  if (node.type === 'Command') return [simpleCommand(node, source)];
  if (node.type === 'Statement' && !node.background) return flatten(node.command, source);
  if (node.type !== 'Script' && node.type !== 'Pipeline' && node.type !== 'AndOr') throw new NotLiteral();
  // After `! cd DIR &&`, the rest runs only if the `cd` failed.
  if (node.type === 'Pipeline' && node.prefixes.some(({ type }) => type === 'Negation')) throw new NotLiteral();
  if (node.commands.length > MAX_WORDS) throw new NotLiteral();
  const [first = [], ...rest] = node.commands.map((child: SyntaxNode) => flatten(child, source));
  const isChain = node.type === 'AndOr' && node.operators.every((operator) => operator === '&&');
  for (const command of rest.flat()) {
    if (node.type === 'Pipeline') command.input = 'pipe';
    else command.isConditional = isChain;
  }
  return [...first, ...rest.flat()];
}

/** How deep brackets go, and whether the first of them is closed. Quotes are ignored, so this errs on the deep side. */
function nestingOf(source: string): { deepest: number; closes: boolean } {
  let [depth, deepest, closes] = [0, 0, false];
  for (const char of source) {
    if ('({['.includes(char)) deepest = Math.max(deepest, ++depth);
    else if (')}]'.includes(char) && depth > 0) closes ||= --depth === 0;
  }
  return { deepest, closes };
}

function parsed(source: string): ReturnType<typeof parse> | undefined {
  // oxlint-disable-next-line no-control-regex
  if (source.length > MAX_LENGTH || /[\u0000-\u0008\u000b-\u001f]/.test(source)) return undefined;
  const isTooIntricate = nestingOf(source).deepest > MAX_NESTING || source.split('<<').length > MAX_HERE_DOCUMENTS;
  return isTooIntricate ? undefined : parse(source);
}

/**
 * The programs of a command line that is only literal words, pipes, lists and redirections.
 * Undefined for anything else: a variable, a substitution, a glob, a loop, a syntax error.
 */
export function parseShell(source: string): SimpleCommand[] | undefined {
  try {
    const script = parsed(source);
    const commands = script && flatten(script, source);
    const words = commands?.flatMap(({ argv, reads, writes }) => [argv, reads, writes].flat()) ?? [];
    return script?.errors?.length || words.length > MAX_WORDS ? undefined : commands;
  } catch (error) {
    if (error instanceof NotLiteral || error instanceof RangeError) return undefined;
    throw error;
  }
}

/** The words of the commands that any line shows, outside substitutions. It tells what a line needs, and proves nothing. */
export function commandsShownIn(source: string): string[][] {
  const found: string[][] = [];
  const pending: unknown[] = [parsed(source)];
  for (const node of pending) {
    if (pending.length > MAX_NODES) break;
    if (typeof node !== 'object' || node === null) continue;
    const command = node as Command;
    if (command.type !== 'Command') pending.push(...Object.values(node));
    else found.push([command.name, ...command.args].map((word) => word?.text ?? ''));
  }
  return found;
}
