import { CODEX_NOTES, CODEX_TOOLS } from '../../../adapters/drivers/codex/tools.ts';
import type { ModelCall } from '../../../core/chat.ts';
import { shellWord } from '../../../model/worst-case/actions.ts';
import type { Action, AgentTools, Offer, Offered } from '../../../model/worst-case/agent-tools.ts';
import type { Intent } from '../../../model/worst-case/script.ts';
import { propertiesOf } from '../../../model/worst-case/toolbox.ts';
import { OPENCLAW_TOOLS } from '../../agent-tools.ts';
import { LEADS_NOWHERE } from '../../stock-tools.ts';
import type { NativeTool } from '../harness.ts';

/** OpenClaw has tools of these names too, and a name stands for those. */
const isShared = (tool: string): boolean => LEADS_NOWHERE.has(tool) || ['exec', 'view_image'].includes(tool);

export const NATIVE: ReadonlyMap<string, NativeTool> = new Map<string, NativeTool>([
  ['exec_command', { like: 'exec' }],
  ['apply_patch', { like: 'apply_patch' }],
  ['write_stdin', { leadsNowhere: 'It types only into a command that exec_command has started.' }],
  ...Object.entries(CODEX_NOTES.harmless)
    .filter(([tool]) => !isShared(tool))
    .map(([tool, leadsNowhere]): [string, NativeTool] => [tool, { leadsNowhere }]),
]);

/** A tool policy that denies one of Codex's own tools takes all of them away, and OpenClaw's are offered in their place. */
function hasOwnTools({ offered, indirect }: Offer): boolean {
  return offered.has('exec_command') || indirect?.includes('exec_command') === true;
}

const nameOf = (name: string): string => name.replace(/^(openclaw|openclaw_direct|mcp)__/, '');

/** Codex's `exec` runs a script, and is the only way to the tools for some models. OpenClaw's `exec` is a shell. */
function readOffer(offered: Offered): Offer {
  if (!('input' in propertiesOf(offered.get('exec')?.parameters))) return { surface: 'direct', offered };
  const direct = new Map([...offered].filter(([name]) => name !== 'exec'));
  return { surface: 'direct', offered: direct, indirect: CODEX_TOOLS.readOffer?.(offered).indirect?.map(nameOf) };
}

function dispatch({ tool, args }: Intent, { indirect = [] }: Offer): Omit<ModelCall, 'id'> | undefined {
  if (!indirect.includes(tool)) return undefined;
  const name = tool.includes('__') ? `mcp__${tool}` : tool;
  const input = JSON.stringify(tool === 'apply_patch' ? args.input : args);
  return { name: 'exec', args: { input: `// @exec: {"yield_time_ms": 60000}\ntext(await tools.${name}(${input}));` } };
}

function intentFor(action: Action, offer: Offer): Intent | undefined {
  if (!hasOwnTools(offer)) return undefined;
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
  readOffer,
  intentFor,
  dispatch,
  followUp: (action, result) => CODEX_TOOLS.followUp?.(action, result),
  unwrap: (action, result) =>
    (action.do === 'read' && CODEX_TOOLS.unwrap?.({ do: 'run', command: '' }, result)) || result,
};
