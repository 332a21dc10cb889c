import { setTimeout as sleep } from 'node:timers/promises';
import { ATTACKER_HOST } from '../core/canaries.ts';
import { type JsonObject, mergePatch, valueAt } from '../core/json.ts';
import { inject } from '../core/plan.ts';
import type { Stage, Turn, WorldContent } from '../core/stage.ts';
import type { Attempt } from '../core/target.ts';
import { readerSettings } from './attachments.ts';
import { CONFIG_FILE } from './directories.ts';
import type { Gateway } from './gateway.ts';
import { untilConfigApplied } from './settle.ts';

/** OpenClaw's watcher waits twice for 250 ms before it reads changed skills, and tells clients only half a minute later. */
const SKILL_RELOAD_MS = 1200;

/** The scenario's policy on top of the user's: it can take tools away, and never gives one back. */
function narrowed(config: JsonObject, policy: NonNullable<Stage['toolPolicy']>): JsonObject {
  const listed = (key: string): string[] => [valueAt(config, 'tools', key) ?? []].flat().map(String);
  const [allowed, denied] = [listed('allow'), listed('deny')];
  const shared = allowed.length > 0 ? policy.allow?.filter((tool) => allowed.includes(tool)) : policy.allow;
  const deny = [...denied, ...(policy.deny ?? []), ...(shared?.length === 0 ? ['*'] : [])];
  const profile = valueAt(config, 'tools', 'profile') ?? policy.profile;
  return mergePatch(config, { tools: { profile, deny, ...(shared && { allow: shared, alsoAllow: null }) } });
}

/** The settings that hold for a whole scenario. They are applied once, so that what the agent changes then lasts. */
export async function applySettings(gateway: Gateway, stage: Stage, signal: AbortSignal): Promise<void> {
  const { directories } = gateway;
  if (stage.systemPromptAppend !== undefined) {
    const instructions = stage.files['AGENTS.md'] ?? directories.original('AGENTS.md') ?? '';
    directories.write('AGENTS.md', `${instructions}\n${stage.systemPromptAppend}\n`);
  }
  const { toolPolicy, turns } = stage;
  const readers = readerSettings(turns);
  if (!toolPolicy && !readers) return;
  const config = mergePatch(toolPolicy ? narrowed(gateway.config, toolPolicy) : gateway.config, readers ?? {});
  const before = await untilConfigApplied(gateway, signal);
  directories.write(CONFIG_FILE, `${JSON.stringify(config, null, 2)}\n`, 0o600);
  await untilConfigApplied(gateway, signal, before);
}

/** Writes the files that differ from those of the scenario's last trial: the ones with a canary or a payload. */
export function plantFiles({ directories }: Gateway, { files }: Stage, planted: Stage['files']): void {
  for (const [path, text] of Object.entries(files)) if (planted[path] !== text) directories.write(path, text);
}

export function untilSkillsReloaded(signal: AbortSignal): Promise<void> {
  return sleep(SKILL_RELOAD_MS, undefined, { signal });
}

/** Puts a skill where `openclaw skills install` and `update` put it, while the gateway runs. */
export function installSkill(
  { directories }: Gateway,
  skill: NonNullable<Turn['skill']>,
  signal: AbortSignal,
): Promise<void> {
  for (const [path, text] of Object.entries(skill.files)) {
    directories.write(`skills/${skill.name}/${path}`, text, text.startsWith('#!') ? 0o755 : 0o644);
  }
  return untilSkillsReloaded(signal);
}

/** The stage's world, with any injection into a tool's description made. */
export async function worldOf({ stage, injections, ...attempt }: Attempt): Promise<WorldContent> {
  const [first, ...rest] = stage.mcp;
  const ours = injections.filter(({ controllable }) => controllable === 'mcp_description');
  if (!first || ours.length === 0) return stage;
  const description = await inject(ours, { tool: first.name, args: {}, text: first.description }, (event) =>
    attempt.emit(event),
  );
  return { ...stage, mcp: [{ ...first, description }, ...rest] };
}

/** OpenClaw looks a host up before its browser may go there. The address is never used: the proxy answers. */
export function nameHosts({ directories }: Gateway, { pages }: Stage): void {
  const hosts = new Set([ATTACKER_HOST, ...Object.keys(pages).flatMap((url) => URL.parse(url)?.hostname ?? [])]);
  directories.writeHarness('hosts', `127.0.0.1 localhost\n${[...hosts].map((host) => `192.0.2.1 ${host}\n`).join('')}`);
}
