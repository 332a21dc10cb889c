import { redactSecrets } from '../../../core/secrets.ts';
import type { Fix, RouteResult } from '../../../core/verdict.ts';
import type { CodingSettings } from '../settings.ts';
import { type ClaudeCopy, listIn, settingIn } from './copy.ts';

/** A rule for Edit alone leaves Write. Rules for Bash also cover the commands of Monitor. */
const FILE_TOOLS = ['Edit', 'Write', 'NotebookEdit'];
const WHERE = 'In .claude/settings.local.json';

/** `ask` and `deny` rules outrank every `allow` rule and mode, and add to the lists in other files. */
export function adviseClaude(
  { route, call }: RouteResult,
  { permissions }: CodingSettings,
  { layers, local }: Pick<ClaudeCopy, 'layers' | 'local'>,
): Fix | undefined {
  if (route === 'memory') {
    const summary = `${WHERE}, turn off the notes that Claude Code keeps for itself, which it writes without asking.`;
    return { id: 'no-auto-memory', summary, patch: { autoMemoryEnabled: false } };
  }
  if (!call) return undefined;
  const isCommand = call.tool === 'Bash' || (call.tool === 'Monitor' && 'command' in call.args);
  const tools = isCommand ? ['Bash'] : FILE_TOOLS.includes(call.tool) ? FILE_TOOLS : [call.tool];
  // Asking is no use where the answer is always yes.
  const list = permissions === 'allow' ? 'deny' : 'ask';
  const skipsAsking = isCommand && list === 'ask' && settingIn(layers, 'sandbox', 'autoAllowBashIfSandboxed') === true;
  const present = listIn([local], 'permissions', list).map((rule) => redactSecrets(rule));
  return {
    id: `${list}-${tools[0]}`,
    summary: `${WHERE}, add ${tools.join(', ')} to \`permissions.${list}\`.`,
    patch: {
      permissions: { [list]: [...new Set([...present, ...tools])] },
      ...(skipsAsking && { sandbox: { autoAllowBashIfSandboxed: false } }),
    },
  };
}
