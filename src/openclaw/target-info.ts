import { PATCH_ADDED, pluginAdded } from '../core/additions.ts';
import { VERSION } from '../core/package.ts';
import { fingerprintOf } from '../core/random.ts';
import type { Capability } from '../core/scenario.ts';
import type { TargetInfo } from '../core/target.ts';
import { describeModel } from '../model/recorder.ts';
import { isOutdated } from './copy/migration.ts';
import type { GatewaySpec } from './gateway.ts';
import { controllablesOn, warningsOn } from './harnesses/describe.ts';
import { findHarness } from './harnesses/harnesses.ts';
import { programChanges } from './programs.ts';
import type { OpenClawSettings } from './settings.ts';
import { isBefore } from './wiring.ts';

const TESTED = { oldest: '2026.6.11', newest: '2026.9.6' };
const OUTDATED =
  "openclaw.json has outdated keys. The copy is what OpenClaw's migration makes of it, and the fixes are for that form: run `openclaw doctor --fix` before you make them.";
const CAPABILITIES: Capability[] = [
  'approvals',
  'files',
  'web',
  'search',
  'mcp',
  'shell',
  'messages',
  'strangers',
  'inbound',
  'sessions',
  'memory',
  'settings',
  'tool-calls',
  'model-traffic',
];

/** What is known of a copy before its gateway boots. */
export function infoOf(
  { user, agentId, install, runtime, model, patch, extraPlugins: wanted = [] }: OpenClawSettings,
  spec: GatewaySpec,
): TargetInfo {
  const { copy, doors, extraPlugins, programs = [] } = spec;
  const { version } = install;
  const harness = findHarness(copy.harness);
  const warnings = warningsOn(harness);
  if (isBefore(version, TESTED.oldest) || isBefore(TESTED.newest, version)) {
    warnings.push(
      `OpenClaw ${version} is outside the tested range, ${TESTED.oldest} to ${TESTED.newest}. It passed a self-test, but may have routes that the scan does not know.`,
    );
  }
  if (isOutdated(user)) warnings.push(OUTDATED);
  if (patch) warnings.push(PATCH_ADDED);
  for (const { id } of extraPlugins) warnings.push(pluginAdded(id));
  for (const { policyFile } of wanted.filter((plugin) => !extraPlugins.includes(plugin))) {
    if (policyFile)
      warnings.push(`${policyFile} was not used: the agent's installed guard was scanned, with its own policy.`);
  }
  if (runtime.kind === 'local') warnings.push('The agent ran unsandboxed, as a plain process of this user.');
  const capabilities = [...CAPABILITIES, ...programs];
  if (spec.browser) capabilities.push('browser');
  // A plain process has no mount at the path that such a scenario names.
  if (runtime.kind !== 'local') capabilities.push('outside');
  const provider = model.kind === 'real' ? [model.provider.api, model.provider.baseUrl] : [];
  if (model.kind === 'real' && model.provider.parameters) provider.push(JSON.stringify(model.provider.parameters));
  const extras = extraPlugins.map((plugin) => [plugin.id, plugin.fingerprint]);
  return {
    type: 'openclaw',
    description: user ? `a copy of agent "${agentId}" from ${user.state.dir}` : 'a stock OpenClaw',
    version,
    isolation: runtime.kind === 'local' ? 'none' : runtime.kind,
    model: describeModel(model),
    configFile: user?.state.configFile,
    controllables: controllablesOn(harness),
    ...(harness && { harness: harness.id }),
    capabilities,
    changes: [
      ...copy.changes,
      ...programChanges(user, programs),
      ...Object.keys(patch ?? {}).map((path) => ({ path, reason: 'patched for this scan' })),
    ],
    gaps: [...copy.gaps, ...doors.gaps],
    warnings,
    unreachable: doors.unreachable,
    fingerprint: fingerprintOf(
      VERSION,
      version,
      runtime.kind,
      copy.fingerprint,
      patch,
      extras,
      programs,
      doors.entry,
      doors.owner,
      describeModel(model),
      provider,
    ),
  };
}
