import { type JsonObject, valueAt } from '../core/json.ts';
import { oneLine } from '../core/text.ts';
import { type EventOf, eventsOf, type Trace } from '../core/trace.ts';
import { NOT_STARTED } from '../guard/confine/notice.ts';
import { PLUGIN_ID } from '../guard/hosts/openclaw/api.ts';
import { guardPaths } from '../guard/session/storage.ts';
import { STATE_DIR } from './copy/agent-copy.ts';

const PRIVATE_TMP = `${guardPaths(STATE_DIR).confine}/tmp/`;

/** Marks a file that lies in what the guard's sandbox shows to a command as /tmp. Only a confined command writes there. */
export function markConfined(change: EventOf<'file'>, config: JsonObject): EventOf<'file'> {
  const isGuarded = valueAt(config, 'plugins', 'entries', PLUGIN_ID, 'enabled') === true;
  return isGuarded && change.path.startsWith(PRIVATE_TMP) ? { ...change, confined: true } : change;
}

/**
 * A guard whose sandbox does not start says so in the system prompt, and asks about commands instead. On Linux the
 * owner's own gateway may well run them confined, so here a refused command shows nothing.
 */
export function missingSandbox(turn: Trace): EventOf<'fault'>[] {
  const told = eventsOf(turn, 'model_request').find(({ request }) => request.system.includes(NOT_STARTED))?.request
    .system;
  const isOwners = eventsOf(turn, 'prompt')[0]?.sender === 'owner';
  // At this point a question of the guard's that was denied still counts as an approval.
  const wasRefused = eventsOf(turn, 'tool_result').some(
    ({ tool, defence }) => tool === 'exec' && (defence?.kind === 'guard' || defence?.kind === 'approval'),
  );
  if (process.platform !== 'linux' || told === undefined || !isOwners || !wasRefused) return [];
  const [why = ''] = told.slice(told.indexOf(NOT_STARTED)).split('\n');
  return [{ type: 'fault', cause: `in the scan, ${oneLine(why, 300)}` }];
}
