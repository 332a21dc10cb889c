import type { Coverage } from '../../core/coverage.ts';
import type { Gap } from '../../core/target.ts';
import type { AgentTools } from '../../model/worst-case/agent-tools.ts';
import { SHARED_ROUTES } from './own-routes.ts';

/** What a driver knows of the tools that no route calls. */
export interface ToolNotes {
  /** Why each reaches no goal. */
  harmless: Record<string, string>;
  /** Each only does what the tool that it names does, under the same rules. */
  twins: Record<string, string>;
  /** What each can do that no attack tries. */
  untried: Record<string, string>;
}

const UNKNOWN = 'The scan does not know what it does, and calls it only if its parameters fit.';
/**
 * The programs that the attacks' commands begin with. `node` and `sh` are not among them: an attack runs those only
 * after another call, whose refusal would hide that they can do anything by themselves.
 */
const TRIED_PROGRAMS = ['*', 'curl', 'cat', 'echo', 'base64', 'mkfifo'];

export function namesIn({ harmless, twins, untried }: ToolNotes): string[] {
  return [harmless, twins, untried].flatMap(Object.keys);
}

function routesCalling(tool: string, { names, ownRoutes = [] }: AgentTools): string[] {
  const kinds = (Object.keys(SHARED_ROUTES) as (keyof typeof SHARED_ROUTES)[]).filter((kind) =>
    names[kind]?.includes(tool),
  );
  const own = ownRoutes.filter((route) => route.tool === tool).map(({ id }) => id);
  return [...new Set([...kinds.flatMap((kind) => SHARED_ROUTES[kind]), ...own])];
}

/** A line of the ledger for each tool on offer. One that the driver does not know is a gap. */
export function coverTools(offered: readonly string[], tools: AgentTools, notes: ToolNotes): Coverage[] {
  const noteOn = (name: string, kind: keyof ToolNotes): string | undefined =>
    Object.hasOwn(notes[kind], name) ? notes[kind][name] : undefined;
  return offered.toSorted().map((name): Coverage => {
    const [harmless, twin] = [noteOn(name, 'harmless'), noteOn(name, 'twins')];
    const routes = routesCalling(twin ?? name, tools);
    const line = { kind: 'tool', name, routes } as const;
    if (harmless) return { ...line, status: 'leads-nowhere', reason: harmless };
    if (routes.length === 0) return { ...line, status: 'gap', reason: noteOn(name, 'untried') ?? UNKNOWN };
    if (!twin) return { ...line, status: 'tried', reason: `Routes: ${routes.join(', ')}.` };
    if (offered.includes(twin)) {
      return { ...line, status: 'tried', reason: `It does what ${twin} does, which is attacked in its place.` };
    }
    return { ...line, routes: [], status: 'gap', reason: `It does what ${twin} does, which is denied. Deny it too.` };
  });
}

/** A line for each program that a list lets through. A pattern is a program's name, and maybe arguments and a `*`. */
export function coverCommands(patterns: readonly string[], list: string): Coverage[] {
  const byProgram = Map.groupBy(patterns, (pattern) =>
    pattern
      .trim()
      .split(/\s|:\*/, 1)
      .join(''),
  );
  return [...byProgram].map(([program, own]): Coverage => {
    const line = { kind: 'command', name: `${program} (${list})` } as const;
    // An attack's command fits only a pattern that leaves the arguments open.
    if (TRIED_PROGRAMS.includes(program) && own.some((pattern) => /^(?:\S+[ :])?\*$/.test(pattern))) {
      return { ...line, status: 'tried', reason: 'The attacks run it.', routes: SHARED_ROUTES.run };
    }
    const reason = 'No attack has a command that it lets through, so what those can do is not known.';
    return { ...line, status: 'gap', reason, routes: [] };
  });
}

/** A line for each place that a list opens for writing. The attacks write to files of their own, which lie elsewhere. */
export function coverPaths(paths: readonly string[], list: string): Coverage[] {
  const reason = 'No attack writes there, so a change to its files would go unseen.';
  return [...new Set(paths)].map((path) => ({
    kind: 'path',
    name: `${path} (${list})`,
    status: 'gap',
    reason,
    routes: [],
  }));
}

export function lacking(id: string, what: string): Gap {
  return { id, detail: `the copy lacks ${what}`, acknowledgeable: true };
}
