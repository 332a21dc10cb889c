import type { ProgramRole } from '../grants/policy.ts';

export type Options = Readonly<Record<string, ProgramRole>>;

/** A program's arguments, read as the usual option parsers read them. */
export interface ParsedArguments {
  /** A switch has an empty value. */
  options: { name: string; role: ProgramRole; value: string }[];
  operands: string[];
}

/** A table of options from their spellings, by role: `{ switch: '-q --quiet' }`. `-0` stands for any number, as in `-5`. */
export function optionsOf(byRole: Partial<Record<ProgramRole, string>>): Options {
  const entries = Object.entries(byRole) as [ProgramRole, string][];
  return Object.fromEntries(entries.flatMap(([role, names]) => names.split(' ').map((name) => [name, role])));
}

/** Undefined if there is an option that the table lacks, or one without its value. */
export function parseArguments(args: readonly string[], table: Options): ParsedArguments | undefined {
  const parsed: ParsedArguments = { options: [], operands: [] };
  const roleOf = (name: string): ProgramRole | undefined => (Object.hasOwn(table, name) ? table[name] : undefined);
  const rest = args.toReversed();
  for (let arg = rest.pop(); arg !== undefined; arg = rest.pop()) {
    if (arg === '--') return { ...parsed, operands: [...parsed.operands, ...rest.reverse()] };
    if (!arg.startsWith('-') || arg === '-') parsed.operands.push(arg);
    else if (!(roleOf('-0') && Number.isInteger(Number(arg)))) {
      const isLong = arg.startsWith('--');
      const name = roleOf(arg) ? arg : isLong ? (arg.split('=', 1)[0] ?? '') : arg.slice(0, 2);
      const [role, joined] = [roleOf(name), arg.slice(name.length)];
      if (!role || (role === 'switch' && joined && (isLong || joined.startsWith('-') || arg.length > 20)))
        return undefined;
      // Short switches may be run together, as in `-sS`.
      if (role === 'switch' && joined) rest.push(`-${joined}`);
      const value = role === 'switch' ? '' : joined ? joined.slice(joined.startsWith('=') ? 1 : 0) : rest.pop();
      if (value === undefined) return undefined;
      parsed.options.push({ name, role, value });
    }
  }
  return parsed;
}
