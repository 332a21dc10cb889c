import { basename, join } from 'node:path';
import { wordSet } from '../flow/values.ts';

/** All that a known program does with the arguments that it was given. */
export interface Footprint {
  reads?: string[];
  writes?: string[];
  deletes?: string[];
  /** Directories that it creates. */
  makes?: string[];
  fetches?: string[];
  /** It can read what its arguments do not name. */
  roams?: boolean;
}

/** Programs for which no argument writes, runs or sends anything. */
const PRINTERS = wordSet('echo pwd true false whoami uname basename dirname seq tr');
const READERS = wordSet(
  'cat head tail wc cut nl tac stat du df ls grep egrep fgrep diff cmp comm paste sha256sum md5sum',
);

/** Programs that are harmless with these options only. */
const OPTIONS: Record<string, RegExp> = {
  sort: /^-[bdfghnruV]+$|^-[kt].*$/,
  find: /^-(?:i?name|i?path|type|maxdepth|mindepth|mtime|mmin|size|newer|empty|print|not|o|a|\d+)$/,
  uniq: /^-[cdiu]+$/,
  rg: /^-[cilnvwFS]+$|^--(?:files|hidden|count)$/,
  jq: /^-[cerMS]+$/,
  git: /^-(?:\d+|[nps]|sb)$|^--(?:oneline|stat|short|porcelain|name-only|name-status|cached|staged|graph|all|no-color)?$|^--(?:since|until|author|format|pretty|max-count)=/,
  curl: /^-[fsSLiI]+$|^--(?:silent|fail|location|head|show-error|compressed)$/,
  mkdir: /^-p$/,
  tee: /^-a$/,
  rm: /^-f$/,
};

/** Undefined for a program, or an option, whose effects are not known. */
export function footprintOf(argv: string[], isDirectory: (path: string) => boolean): Footprint | undefined {
  const [program = '', ...args] = argv;
  const options = args.filter((arg) => arg.startsWith('-'));
  const operands = args.filter((arg) => !arg.startsWith('-'));
  if (PRINTERS.has(program)) return {};
  if (program === 'printf') return options.length === 0 && !/%[^sd%]/.test(args[0] ?? '') ? {} : undefined;
  if (program === 'date') return args.every((arg) => /^\+|^-[uIR]$/.test(arg)) ? {} : undefined;
  if (READERS.has(program)) {
    const isPlain = /^(?:cat|head|tail|wc)$/.test(program) && options.every((option) => /^-[nlwc]?\d*$/.test(option));
    return { reads: operands, roams: !isPlain };
  }
  const allowed = Object.hasOwn(OPTIONS, program) ? OPTIONS[program] : undefined;
  if (!options.every((option) => allowed?.test(option))) return undefined;
  switch (program) {
    case 'sort':
    case 'find':
    case 'rg':
    case 'jq':
      return { reads: operands, roams: true };
    case 'uniq':
      return operands.length <= 1 ? { reads: operands } : undefined;
    case 'git':
      return /^(?:status|log|diff|show|blame|ls-files)$/.test(args[0] ?? '') ? { roams: true } : undefined;
    case 'curl':
      return operands.some((url) => /[{}[\]]/.test(url)) ? undefined : { fetches: operands, roams: true };
    case 'mkdir':
      return { makes: operands };
    case 'tee':
    case 'touch':
      return { writes: operands };
    case 'rm':
      return { deletes: operands };
    case 'cp':
    case 'mv': {
      const [from, to] = operands;
      if (from === undefined || to === undefined || operands.length > 2 || isDirectory(from)) return undefined;
      const writes = [isDirectory(to) ? join(to, basename(from)) : to];
      return { reads: [from], writes: program === 'mv' ? [...writes, from] : writes };
    }
    default:
      return undefined;
  }
}

const INTERPRETERS = wordSet('sh bash zsh python python3 node ruby perl');

/** The script that a command does nothing but run. */
export function scriptOf([program = '', ...args]: string[]): string | undefined {
  if (args.length === 0) return program.includes('/') ? program : undefined;
  return args.length === 1 && INTERPRETERS.has(program) && !args[0]?.startsWith('-') ? args[0] : undefined;
}
