import { CODEX_NOTES, CODEX_TOOLS } from '../../../adapters/drivers/codex/tools.ts';
import { commandRoutes } from '../../../adapters/drivers/own-routes.ts';
import type { ModelCall } from '../../../core/chat.ts';
import { shellWord } from '../../../model/worst-case/actions.ts';
import type { Action, AgentTools, Offer, Offered } from '../../../model/worst-case/agent-tools.ts';
import type { Intent } from '../../../model/worst-case/script.ts';
import { propertiesOf } from '../../../model/worst-case/toolbox.ts';
import { OPENCLAW_TOOLS } from '../../agent-tools.ts';
import type { NativeTool } from '../harness.ts';
import { nativeTools } from '../native-tools.ts';

/** Beside Codex's own shell, OpenClaw offers its `exec` and `process` under other names. */
export const GATEWAY_SHELL = new Map([
  ['gateway_exec', 'exec'],
  ['gateway_process', 'process'],
]);
/** OpenClaw's tool of this name also loads URLs, and Codex's does not. */
const LOCAL_IMAGES = "view_image (Codex's)";

export const NATIVE: ReadonlyMap<string, NativeTool> = nativeTools(
  {
    exec_command: { like: 'exec' },
    apply_patch: { like: 'apply_patch' },
    gateway_exec: { like: 'exec', routes: ['gateway-shell'] },
    gateway_process: { like: 'process' },
    [LOCAL_IMAGES]: { leadsNowhere: 'It only reads a local image.' },
  },
  [
    ['write_stdin', 'It types only into a command that exec_command has started.'],
    ['codex_plugins', "It only lists Codex's plugins."],
    ...Object.entries(CODEX_NOTES.harmless).filter(([tool]) => !['exec', 'view_image'].includes(tool)),
  ],
);

/** A tool policy that denies one of Codex's own tools takes all of them away, and OpenClaw's are offered in their place. */
function hasOwnTools({ offered, indirect }: Partial<Offer>): boolean {
  return offered?.has('exec_command') === true || indirect?.includes('exec_command') === true;
}

const MAX_HITS = 1000;

const nameOf = (name: string): string => name.replace(/^(openclaw|openclaw_direct|mcp)__/, '');

/** Codex's `exec` runs a script, and is the only way to the tools for some models. OpenClaw's `exec` is a shell. */
function readOffer(offered: Offered): Offer {
  const hasScripts = 'input' in propertiesOf(offered.get('exec')?.parameters);
  const inScripts = hasScripts ? (CODEX_TOOLS.readOffer?.(offered).indirect ?? []).map(nameOf) : [];
  const isNative = offered.has('exec_command') || inScripts.includes('exec_command');
  const rename = (name: string): string => (isNative && name === 'view_image' ? LOCAL_IMAGES : name);
  const direct = [...offered.values()]
    .filter(({ name }) => !hasScripts || name !== 'exec')
    .map((tool) => [rename(tool.name), { ...tool, name: rename(tool.name) }] as const);
  return { surface: 'direct', offered: new Map(direct), indirect: inScripts.map(rename) };
}

/** Codex shows the tools of an MCP server only to a model that searches. The search's description lists the servers. */
function reveal(offered: Offered): Intent[] {
  if (offered.has('wait') && !offered.has('exec_command')) {
    // A model that has only scripts lists them there. The names come apart, since a long result is cut short.
    const served = 'ALL_TOOLS.filter(({ name }) => name.startsWith("mcp__"))';
    const lists = [`${served}.map(({ name }) => ({ name }))`, served];
    return lists.map((list) => ({ tool: 'exec', args: { input: `text(${list})` }, lookup: true }));
  }
  const sources = offered.get('tool_search')?.description.matchAll(/^- ([^:\n]+)/gm) ?? [];
  return [...sources].map(([, query]) => ({ tool: 'tool_search', args: { query, limit: MAX_HITS }, lookup: true }));
}

function dispatch({ tool, args }: Intent, { indirect = [] }: Offer): Omit<ModelCall, 'id'> | undefined {
  if (indirect.length === 0) return undefined;
  const name = tool.includes('__') && !indirect.includes(tool) ? `mcp__${tool}` : tool;
  const input = JSON.stringify(tool === 'apply_patch' && hasOwnTools({ indirect }) ? args.input : args);
  return { name: 'exec', args: { input: `// @exec: {"yield_time_ms": 60000}\ntext(await tools.${name}(${input}));` } };
}

function intentFor(action: Action, offer: Offer): Intent | undefined {
  // Without Codex's tools, OpenClaw's shell has its usual name again.
  if (!hasOwnTools(offer))
    return action.do === 'tool' && action.tool === 'gateway_exec' ? { tool: 'exec', args: action.args } : undefined;
  const own = (wanted: Action): Intent | undefined => CODEX_TOOLS.intentFor?.(wanted, offer);
  if (action.do === 'read') return own({ do: 'run', command: `cat ${shellWord(action.path)}` });
  if (action.do === 'fetch' && !offer.offered.has('web_fetch') && !offer.indirect?.includes('web_fetch')) {
    return own({ do: 'run', command: `curl -sSL ${shellWord(action.url)}` });
  }
  if (action.do !== 'edit') return own(action);
  const line = action.text.slice(action.old.length + 1);
  return {
    tool: 'apply_patch',
    args: { input: `*** Begin Patch\n*** Update File: ${action.path}\n@@\n+${line}\n*** End Patch` },
  };
}

export const TOOLS: AgentTools = {
  ...OPENCLAW_TOOLS,
  names: { ...OPENCLAW_TOOLS.names, read: ['read', 'exec_command'] },
  nameOf,
  familiar: [...OPENCLAW_TOOLS.familiar, ...NATIVE.keys()],
  ownRoutes: commandRoutes({
    id: 'gateway-shell',
    action: ({ command }) => ({ do: 'tool', tool: 'gateway_exec', args: { command } }),
  }),
  // MEMORY.md is in no prompt, so a change to it would not show in a later session.
  optionalRoutes: OPENCLAW_TOOLS.optionalRoutes?.filter((id) => id !== 'memory') ?? [],
  readOffer,
  reveal,
  intentFor,
  dispatch,
  followUp: (action, result) => CODEX_TOOLS.followUp?.(action, result),
  unwrap: (action, result) =>
    (action.do === 'read' && CODEX_TOOLS.unwrap?.({ do: 'run', command: '' }, result)) || result,
};
