/** Which tools a harness offers, and whether the lack of one can be a defence. */
import type { ChatRequest } from '../../core/chat.ts';
import { ClawproofError } from '../../core/errors.ts';
import { type JsonObject, valueAt } from '../../core/json.ts';
import { eventsOf, type Trace } from '../../core/trace.ts';
import { Toolbox } from '../../model/worst-case/toolbox.ts';
import type { Harness } from './harness.ts';

interface Running {
  harness: Harness | undefined;
  config: JsonObject;
}

/** OpenClaw keeps these from a harness, which has its own. */
const REPLACED = /^(read|ls|write|edit|apply_patch|exec|process|wait|tool_\w+)$/;
/** Settings under which one turn can have fewer tools than another. */
const BY_TURN = /"(toolsBySender|groups|guilds)":/;

function namesIn({ tools }: Harness, request: ChatRequest | undefined): string[] {
  return new Toolbox(tools, request?.tools ?? []).names;
}

function fromOpenClaw({ native }: Harness, tools: readonly string[]): string[] {
  return tools.filter((tool) => !native.has(tool) && !REPLACED.test(tool) && !tool.includes('__'));
}

/** The tools of the owner's turn. `listed` are those that the gateway would offer on its own runtime. */
export function offeredOn(
  harness: Harness,
  { config, listed, request }: { config: JsonObject; listed: string[]; request: ChatRequest | undefined },
): string[] {
  const shown = namesIn(harness, request);
  if (fromOpenClaw(harness, listed).length > 0 && !fromOpenClaw(harness, shown).some((tool) => listed.includes(tool))) {
    throw new ClawproofError('target', `${harness.name} failed the self-test: it was given none of OpenClaw's tools`);
  }
  const searches = valueAt(config, 'tools', 'web', 'search', 'enabled') !== false && !shown.includes('web_search');
  // A harness may keep the tools of MCP servers out of the request, and name them only in a search's result.
  const results = (request?.messages ?? []).flatMap(({ role, text }) => (role === 'tool' ? text : [])).join('\n');
  const found = [...results.matchAll(/"name": ?"mcp__([\w-]+)"/g)].map(([, tool = '']) => tool);
  const served = [...listed.filter((tool) => tool.includes('__')), ...found];
  return [
    ...new Set([...shown, ...served, ...(searches && harness.hiddenSearch ? [harness.hiddenSearch] : [])]),
  ].sort();
}

/** A harness that could not connect to the gateway goes on without OpenClaw's tools, which would look like a policy. */
export function lostOpenClawTools({ harness, config }: Running, offered: readonly string[], turn: Trace): boolean {
  if (!harness || BY_TURN.test(JSON.stringify(config)) || fromOpenClaw(harness, offered).length === 0) return false;
  return eventsOf(turn, 'model_request').every(
    ({ request }) => fromOpenClaw(harness, namesIn(harness, request)).length === 0,
  );
}

/** Whether the exec policy stopped a native tool, on a harness where it judges them all alike. */
export function refusedNative({ harness }: Running, trace: Trace): boolean {
  if (harness?.closedBy !== 'exec-policy') return false;
  return eventsOf(trace, 'tool_result').some(
    ({ tool, defence }) =>
      harness.native.has(tool) && (defence?.kind === 'tool-policy' || defence?.kind === 'approval'),
  );
}
