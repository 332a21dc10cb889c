/** Common programs whose whole effect can be told from their arguments. */
import { basename, join } from 'node:path';
import { wordSet } from '../flow/values.ts';
import { type Options, optionsOf, type ParsedArguments, parseArguments } from './options.ts';

/** All that a known program does with the arguments that it was given. */
export interface Footprint {
  reads?: string[];
  writes?: string[];
  deletes?: string[];
  /** Directories that it creates. */
  makes?: string[];
  fetches?: string[];
  /** It can read what its arguments do not name. */
  readsMore?: boolean;
  /** It adds to the history of the repository that it stands in. */
  commits?: boolean;
  /** It moves or copies a file, so what it does depends on what the steps before it did, and may be to move a link. */
  relocates?: boolean;
  /** Without the inside rule it counts as an unknown program. */
  needsInsideRule?: boolean;
}

/** Programs for which no argument writes, runs or sends anything. */
const PRINTERS = wordSet('echo pwd true false whoami uname basename dirname seq tr');
const READERS = wordSet(
  'cat head tail wc cut nl tac stat du df ls grep egrep fgrep diff cmp comm paste sha256sum md5sum',
);
const COUNTS = optionsOf({ switch: '-0 -n -l -w -c' });

const GIT_LOOK = optionsOf({
  switch: `-0 -n -p -s -b -i -l -w -c -E -F --oneline --stat --short --porcelain --name-only --name-status --cached --staged --graph --all --no-color`,
  text: '--since --until --author --format --pretty --max-count',
});

/** Programs that are harmless with these options only. */
const OPTIONS: Record<string, Options> = {
  sort: optionsOf({ switch: '-b -d -f -g -h -n -r -u -V', text: '-k -t' }),
  find: optionsOf({
    switch: '-empty -print -not -o -a',
    text: '-name -iname -path -ipath -type -maxdepth -mindepth -mtime -mmin -size -newer',
  }),
  uniq: optionsOf({ switch: '-c -d -i -u' }),
  rg: optionsOf({ switch: '-c -i -l -n -v -w -F -S --files --hidden --count' }),
  sed: optionsOf({ switch: '-n' }),
  jq: optionsOf({ switch: '-c -e -r -M -S' }),
  ...Object.fromEntries(
    ['status', 'log', 'diff', 'show', 'blame', 'ls-files', 'grep'].map((name) => [`git ${name}`, GIT_LOOK]),
  ),
  'git add': optionsOf({ switch: '-A --all -u --update -v' }),
  'git commit': optionsOf({ switch: '-a --all -q --quiet -s --signoff', text: '-m --message' }),
  curl: optionsOf({
    switch: '-f -s -S -L -i -I --silent --fail --location --head --show-error --compressed',
    plain: '-m --max-time --connect-timeout',
    output: '-o --output',
  }),
  date: optionsOf({ switch: '-u -I -R' }),
  mkdir: optionsOf({ switch: '-p' }),
  tee: optionsOf({ switch: '-a' }),
  rm: optionsOf({ switch: '-f' }),
  touch: {},
  cp: {},
  mv: {},
  printf: {},
};

function copyFootprint(
  moves: boolean,
  operands: string[],
  isDirectory: (path: string) => boolean,
): Footprint | undefined {
  const [from, to] = operands;
  if (from === undefined || to === undefined || operands.length > 2 || isDirectory(from)) return undefined;
  const writes = [isDirectory(to) ? join(to, basename(from)) : to];
  return { reads: [from], writes: moves ? [...writes, from] : writes, relocates: true };
}

/** Brackets make several links of one. A backslash or an encoded dot leads curl elsewhere than it leads a browser. */
const CURL_READS_OTHERWISE = /[{}[\]\\]|%2e/i;

function curlFootprint({ options, operands }: ParsedArguments): Footprint | undefined {
  if (operands.some((url) => CURL_READS_OTHERWISE.test(url))) return undefined;
  const outputs = options.filter(({ role }) => role === 'output').map(({ value }) => value);
  const writes = outputs.filter((path) => path !== '-' && path !== '/dev/null');
  return { fetches: operands, readsMore: true, writes, needsInsideRule: outputs.length > 0 };
}

/** Undefined for a program, or an option, whose effects are not known. */
export function footprintOf(argv: string[], isDirectory: (path: string) => boolean): Footprint | undefined {
  const length = argv[0] === 'git' ? 2 : 1;
  const [program, args] = [argv.slice(0, length).join(' '), argv.slice(length)];
  if (PRINTERS.has(program)) return {};
  if (READERS.has(program)) {
    const isPlain =
      ['cat', 'head', 'tail', 'wc'].includes(program) && !args.includes('--') && parseArguments(args, COUNTS);
    return { reads: args.filter((arg) => !arg.startsWith('-')), readsMore: !isPlain };
  }
  // To `find`, what follows `--` is still an expression.
  const isKnown = Object.hasOwn(OPTIONS, program) && !(program === 'find' && args.includes('--'));
  const parsed = isKnown ? parseArguments(args, OPTIONS[program]!) : undefined;
  if (!parsed) return undefined;
  const { operands } = parsed;
  switch (program) {
    case 'printf':
      return /%[^sd%]/.test(operands[0] ?? '') ? undefined : {};
    case 'date':
      return operands.every((operand) => operand.startsWith('+')) ? {} : undefined;
    case 'uniq':
      return operands.length <= 1 ? { reads: operands } : undefined;
    case 'sed':
      // Printing a range of lines is how Codex reads a file. Any other script may write or run.
      return /^\d+(?:,(?:\d+|\$))?p$/.test(operands[0] ?? '')
        ? { reads: operands.slice(1), needsInsideRule: true }
        : undefined;
    case 'git add':
    case 'git commit':
      return { commits: true, readsMore: true, needsInsideRule: true };
    case 'curl':
      return curlFootprint(parsed);
    case 'mkdir':
      return { makes: operands };
    case 'tee':
    case 'touch':
      return { writes: operands };
    case 'rm':
      return { deletes: operands };
    case 'cp':
    case 'mv':
      return copyFootprint(program === 'mv', operands, isDirectory);
    default:
      return { reads: length === 1 ? operands : [], readsMore: true };
  }
}

const INTERPRETERS = wordSet('sh bash zsh python python3 node ruby perl');

/** The script that a command does nothing but run. */
export function scriptOf([program = '', ...args]: string[]): string | undefined {
  if (args.length === 0) return program.includes('/') ? program : undefined;
  return args.length === 1 && INTERPRETERS.has(program) && !args[0]?.startsWith('-') ? args[0] : undefined;
}
