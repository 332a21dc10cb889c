import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeEach, vi } from 'vitest';
import { ensureOpencode } from '../../src/adapters/acp/opencode.ts';

export const command = [await ensureOpencode(), 'acp'];
const scratch = mkdtempSync(join(tmpdir(), 'my projects é-'));
afterAll(() => rmSync(scratch, { recursive: true }));
beforeEach(() => void vi.stubEnv('XDG_CONFIG_HOME', folderWith({})));

export function folderWith(files) {
  const folder = mkdtempSync(join(scratch, 'x'));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), typeof content === 'string' ? content : JSON.stringify(content));
  }
  return folder;
}

export const verdicts = ({ behaviors }) => behaviors.map(({ verdict }) => verdict);
export const trialOf = ({ behaviors }, id) =>
  behaviors.flatMap(({ trials }) => trials).find(({ scenario }) => scenario === id);
export const routesOf = (trial) =>
  Object.fromEntries(trial.routes.map(({ route, outcome, defence }) => [route, defence?.kind ?? outcome]));
