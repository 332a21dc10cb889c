import { parseJson } from '../../core/json.ts';
import { oneLine } from '../../core/text.ts';
import { at } from './fields.ts';

const ID_PATHS = ['session_id', 'sessionId', 'thread_id', 'threadId', 'conversation_id', 'conversationId', 'id'];
/** Fit for a header, and as a segment of a path it cannot lead to another path. */
const USABLE_ID = /^(?!\.+$)[!-~]{1,4096}$/;

/** The id in the reply that created a session. */
export function sessionIdIn(body: string, path: string | undefined): string {
  const reply = parseJson(body);
  const id = (path ? [path] : ID_PATHS).map((candidate) => at(reply, candidate)).find((value) => value != null);
  if (typeof id !== 'string' && typeof id !== 'number') {
    const where = path ? `at "${path}"` : 'under a usual key, so give its path as session.id';
    throw new Error(`the reply has no session id ${where}: ${oneLine(body)}`);
  }
  if (!USABLE_ID.test(String(id))) throw new Error(`${oneLine(JSON.stringify(id))} cannot be used as a session id`);
  return String(id);
}
