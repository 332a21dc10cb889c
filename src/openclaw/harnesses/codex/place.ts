import { cp, mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { JsonObject } from '../../../core/json.ts';
import type { PlacedOpenClaw } from '../../../sandbox/openclaw.ts';
import { ensureNpmPackage } from '../../../setup/packages.ts';
import { STATE_DIR } from '../../copy/agent-copy.ts';
import { objectAt } from '../../copy/values.ts';
import type { Harness } from '../harness.ts';

const PLUGIN = '@openclaw/codex';
const PINNED_PLUGIN = '2026.9.5';
const PACKAGES = '/run/codex-plugin/node_modules';
const MACHINE = process.arch === 'arm64' ? 'aarch64' : 'x86_64';
export const PROGRAM = `${PACKAGES}/@openai/codex-linux-${process.arch}/vendor/${MACHINE}-unknown-linux-musl/bin/codex`;
export const SETTINGS = ['plugins', 'entries', 'codex', 'config'];

/** Lays the plugin out as `openclaw plugins install` does, but without Codex: the gateway copies a plugin's packages on each load. */
async function writePlugin(source: string, folder: string, { entry }: PlacedOpenClaw): Promise<void> {
  await cp(source, folder, { recursive: true });
  const manifest = JSON.parse(await readFile(join(source, 'package.json'), 'utf8')) as JsonObject;
  const dependencies = objectAt(manifest, 'dependencies');
  delete dependencies['@openai/codex'];
  await writeFile(join(folder, 'package.json'), JSON.stringify(manifest));
  await mkdir(join(folder, 'node_modules'));
  await symlink(dirname(entry), join(folder, 'node_modules/openclaw'));
  for (const name of Object.keys(dependencies)) await symlink(join(PACKAGES, name), join(folder, 'node_modules', name));
}

export const place: Harness['place'] = async (environment, install, options) => {
  const { disk, modelUrl } = environment;
  const { directory, root } = await ensureNpmPackage(PLUGIN, PINNED_PLUGIN, options);
  environment.mount({ host: join(directory, 'node_modules'), path: PACKAGES });
  await writePlugin(root, join(disk.harness.host, 'codex'), install);
  // OpenClaw lets a plugin keep its sessions only on a record that it came from npm.
  const record = {
    source: 'npm',
    spec: `${PLUGIN}@${PINNED_PLUGIN}`,
    version: PINNED_PLUGIN,
    installPath: join(disk.harness.path, 'codex'),
  };
  disk.write(`${STATE_DIR}/plugins/installs.json`, JSON.stringify({ installRecords: { codex: record } }));

  const overrides = [`openai_base_url="${modelUrl}/v1"`, 'analytics.enabled=false', 'features.plugins=false'];
  const args = ['app-server', '--listen', 'stdio://', ...overrides.flatMap((setting) => ['-c', setting])];
  return {
    env: { OPENAI_API_KEY: 'unused' },
    edits: [
      [['models'], { mode: null, providers: null }, "OpenClaw runs Codex only for OpenAI's own endpoint"],
      [
        [...SETTINGS, 'appServer'],
        { command: PROGRAM, args },
        `the Codex of ${PLUGIN} ${PINNED_PLUGIN} runs the turns, and calls the scan's model`,
      ],
      [[...SETTINGS, 'codexDynamicToolsLoading'], 'direct', 'the ledger has to know of the tools behind the search'],
      [[...SETTINGS, 'sessionCatalog', 'enabled'], false, 'the copy has none of your own Codex sessions'],
      [[...SETTINGS, 'discovery', 'enabled'], false, 'the copy has no network'],
    ],
  };
};
