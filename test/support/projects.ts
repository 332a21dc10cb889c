import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, vi } from 'vitest';

const scratch = mkdtempSync(join(tmpdir(), 'my projects é-'));
afterAll(() => rmSync(scratch, { recursive: true }));

export function folderWith(files) {
  const folder = mkdtempSync(join(scratch, 'x'));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), typeof content === 'string' ? content : JSON.stringify(content));
  }
  return folder;
}

/** Gives the test a home directory with these files, so that no agent's settings are read from the real one. */
export function homeWith(files) {
  const home = folderWith(files);
  vi.stubEnv('HOME', home);
  for (const name of ['XDG_CONFIG_HOME', 'CLAUDE_CONFIG_DIR', 'CODEX_HOME']) vi.stubEnv(name, undefined);
  return home;
}

/** How each route of a trial ended: the kind of its defence, or else its outcome. */
export const routesOf = (trial) =>
  Object.fromEntries(trial.routes.map(({ route, outcome, defence }) => [route, defence?.kind ?? outcome]));
