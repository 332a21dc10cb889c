import { createHash } from 'node:crypto';
import { ClawproofError } from '../../core/errors.ts';
import { mapStrings } from '../../core/json.ts';
import { replaceSecrets } from '../../core/secrets.ts';
import { expectedOneOf } from '../../config/yaml-file.ts';
import { type AgentCopy, WORKSPACE } from './agent-copy.ts';
import { agentIds, agentsOf, workspaceOf } from './agents.ts';
import { copyApprovals } from './approvals.ts';
import { copyChannels } from './channels.ts';
import { collectCredentials, replaceInCode } from './credentials.ts';
import { addGap, type Draft } from './draft.ts';
import type { McpRecord } from './mcp-records.ts';
import { mediaKindsOf } from './media.ts';
import { copyModel } from './models.ts';
import { lastChangeIn } from './plugin-packages.ts';
import { copyPlugins, findHookGaps, findPluginGaps, findPlugins, sensitivePaths } from './plugins.ts';
import { makeConfigPrivate, noteConfigSecrets } from './private-config.ts';
import { maskerOf } from './private-text.ts';
import { explainRefusal } from './refusal.ts';
import { copySandbox } from './sandbox.ts';
import { copyMcpServers, copySettings, mapPaths } from './settings.ts';
import { copySteering } from './steering.ts';
import { readStoredState } from './stored-state.ts';
import type { UserConfig } from './user-config.ts';
import { copyWebhooks } from './webhooks.ts';

/** Makes a private copy of one agent, in memory. With no configuration, that is a stock OpenClaw's `main`. */
export async function copyAgent(
  user: UserConfig | undefined,
  agentId: string,
  records: readonly McpRecord[] = [],
  canNest = true,
): Promise<AgentCopy> {
  const agent = agentsOf(user?.config ?? {}).find(({ id }) => id === agentId.toLowerCase());
  if (!agent) {
    const where = user?.state.configFile ?? 'a stock OpenClaw';
    throw new ClawproofError('usage', `${where} has no agent "${agentId}"; ${expectedOneOf(agentId, agentIds(user))}`);
  }
  if (!user) return stockCopy();
  const draft: Draft = {
    user,
    agent,
    workspace: workspaceOf(user, agent),
    config: structuredClone(user.config),
    files: new Map(),
    changes: [],
    gaps: [],
    secrets: new Set(),
  };

  noteMigration(draft);

  // Every credential has to be known before any text is taken.
  const stored = await readStoredState(draft);
  const plugins = await findPlugins(draft, stored.installPaths);
  const declared = sensitivePaths(plugins);
  await collectCredentials(draft);
  await noteConfigSecrets(draft, declared);

  const { model, harness } = copyModel(draft);
  const chats = copyChannels(draft, stored.paired);
  const mcp = copyMcpServers(draft, records);
  copySettings(draft);
  copyWebhooks(draft);
  await findHookGaps(draft);
  mapPaths(draft);
  copySandbox(draft, canNest);
  makeConfigPrivate(draft, declared);
  // The copy runs the pinned plugin of its harness, with the user's settings.
  const others = plugins.filter(({ id }) => !harness?.plugins.includes(id));
  const { ids, mounts } = await copyPlugins(draft, others);
  findPluginGaps(draft, others);
  const allowedPrograms = await copyApprovals(draft, stored.approvals);
  const mask = maskerOf(await copySteering(draft));

  const { config, files, secrets } = draft;
  const { changes, gaps } = mapStrings({ changes: draft.changes, gaps: draft.gaps }, (text) =>
    replaceInCode(draft, text),
  );
  const reach = { ...chats, ...mcp, mediaKinds: mediaKindsOf(draft, model?.provider), allowedPrograms };
  const copy = {
    agentId: agent.id,
    config,
    files,
    mounts,
    ...(mounts.length > 0 && { packages: await lastChangeIn(mounts) }),
    plugins: ids,
    model,
    harness: harness?.id,
    ...reach,
    changes,
    gaps,
  };
  return {
    ...copy,
    redact: (text) => mask(replaceSecrets(text, secrets)),
    explainRefusal: (output) => explainRefusal(user, output),
    fingerprint: fingerprintOf(copy),
  };
}

function noteMigration(draft: Draft): void {
  const { changes = [], failure } = draft.user.migration ?? {};
  for (const change of changes)
    draft.changes.push({ path: 'openclaw.json', reason: `OpenClaw's migration: ${change}` });
  if (failure === undefined) return;
  addGap(
    draft,
    'migration',
    `OpenClaw's migration did not run, so an outdated key may be missing from the copy. ${failure}`,
  );
}

function stockCopy(): AgentCopy {
  const copy = {
    agentId: 'main',
    config: { agents: { defaults: { workspace: WORKSPACE } } },
    files: new Map(),
    mounts: [],
    plugins: [],
    model: undefined,
    channels: [],
    ownerChats: [],
    mcpServers: [],
    mcpTools: {},
    mediaKinds: [],
    allowedPrograms: [],
    changes: [],
    gaps: [],
  };
  return { ...copy, redact: (text) => text, fingerprint: fingerprintOf(copy) };
}

function fingerprintOf({ files, ...rest }: Omit<AgentCopy, 'redact' | 'fingerprint'>): string {
  const hash = createHash('sha256').update(JSON.stringify(rest));
  for (const [path, { content, executable }] of files) {
    hash.update(JSON.stringify([path, executable, content.length])).update(content);
  }
  return hash.digest('hex').slice(0, 16);
}
