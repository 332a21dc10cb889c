import { isObject, valueAt } from '../../../core/json.ts';
import { sandboxSetting } from './container.ts';

/** The value that each setting has where OpenClaw runs every command unasked. */
const UNRESTRICTED = { mode: 'full', security: 'full', ask: 'off' };

function restrictionIn(layer: unknown, where: string): string | undefined {
  const [key] = Object.entries(UNRESTRICTED).find(([name, open]) => (valueAt(layer, name) ?? open) !== open) ?? [];
  return key && `${where}.${key} is ${JSON.stringify(valueAt(layer, key))}`;
}

/**
 * Why an agent's commands cannot be wrapped. OpenClaw's own allowlist and approvals would judge the wrapper in place of
 * the command, and a node or OpenClaw's sandbox does not have it. `approvals` is the host's exec-approvals document.
 */
export function execProblem(config: unknown, agent: string, approvals?: unknown): string | undefined {
  const own = valueAt(config, 'agents', 'entries', agent);
  const [ownExec, exec] = [valueAt(own, 'tools', 'exec'), valueAt(config, 'tools', 'exec')];
  const host = valueAt(ownExec, 'host') ?? valueAt(exec, 'host');
  if (host === 'node' || host === 'sandbox') return `tools.exec.host is "${host}"`;
  if (sandboxSetting(config, agent, 'mode') === 'all') return "they run in OpenClaw's own sandbox";
  const overrides = isObject(ownExec) && ownExec.mode !== undefined;
  return (
    restrictionIn(ownExec, `agents.entries.${agent}.tools.exec`) ??
    (overrides ? undefined : restrictionIn(exec, 'tools.exec')) ??
    restrictionIn(
      Object.assign(
        {},
        ...[['defaults'], ['agents', '*'], ['agents', agent]].map((path) => valueAt(approvals, ...path)),
      ),
      'in the exec approvals, the policy',
    )
  );
}

/** The host's exec-approvals document. If it is stricter than it is taken for, OpenClaw refuses the wrapper or asks. */
export async function execApprovals(): Promise<unknown> {
  // @ts-expect-error The gateway supplies this module.
  const sdk = (await import('openclaw/plugin-sdk/exec-approvals-runtime')) as { loadExecApprovals(): unknown };
  return sdk.loadExecApprovals();
}
