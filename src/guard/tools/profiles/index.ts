import type { Policy, ProgramPolicy } from '../../grants/policy.ts';
import { APPS } from './apps.ts';
import { GH, GIT } from './github.ts';
import { GOG, HIMALAYA } from './mail.ts';

/** The programs of OpenClaw's bundled skills that need the network or a login. */
const BUILT_IN: Record<string, ProgramPolicy> = { ...APPS, gh: GH, git: GIT, gog: GOG, himalaya: HIMALAYA };

/** A program's description. The owner's subcommands are added to the built-in ones, and replace any of the same name. */
export function profileOf(program: string, policy: Policy): ProgramPolicy | undefined {
  const own = isDescribedByOwner(program, policy) ? policy.programs?.[program] : undefined;
  const builtIn = Object.hasOwn(BUILT_IN, program) ? BUILT_IN[program] : undefined;
  if (!own || !builtIn) return own ?? builtIn;
  return {
    hosts: [...(builtIn.hosts ?? []), ...(own.hosts ?? [])],
    options: { ...builtIn.options, ...own.options },
    subcommands: { ...builtIn.subcommands, ...own.subcommands },
  };
}

export function isDescribedByOwner(program: string, policy: Policy): boolean {
  return Object.hasOwn(policy.programs ?? {}, program);
}

/** The programs whose subcommands the guard can judge. */
export function profiledPrograms(policy: Policy): string[] {
  return Object.keys({ ...BUILT_IN, ...policy.programs });
}
