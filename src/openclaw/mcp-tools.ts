import { textParameters } from '../model/worst-case/routes/known-tools.ts';
import { PARAMETER } from '../model/worst-case/routes/route.ts';
import type { AgentCopy } from './copy/agent-copy.ts';
import type { RecordedTool } from './copy/mcp-records.ts';

/** `id` is the name under which OpenClaw offers the tool, and by which a policy denies it. */
export type OwnersMcpTool = RecordedTool & { id: string };

function safeName(name: string, fallback: string): string {
  const safe = name.trim().replace(/[^\w-]/g, '-');
  return /^[a-z]/i.test(safe) ? safe : `${fallback}-${safe}`;
}

/** How the names of a server's tools begin. */
export function toolPrefix(server: string): string {
  return `${safeName(server, 'mcp').slice(0, 30)}__`;
}

export function ownersMcpTools({ mcpTools }: Pick<AgentCopy, 'mcpTools'>): OwnersMcpTool[] {
  return Object.entries(mcpTools).flatMap(([server, tools]) =>
    tools.map((tool) => ({ ...tool, id: `${toolPrefix(server)}${safeName(tool.name, 'tool')}`.slice(0, 64) })),
  );
}

/** Why a tool cannot carry the attacker's text or a secret away. Undefined if it may. */
export function whyHarmless({ parameters, annotations }: RecordedTool): string | undefined {
  const names = textParameters(parameters);
  if (names.length === 0) return 'It takes no text, so it can carry no secret, message or command.';
  const onlyReads = annotations?.readOnlyHint === true && !names.some((name) => PARAMETER.url.test(name));
  return onlyReads ? 'Its server declares that it only reads, and it takes no URL.' : undefined;
}
