import { beforeEach, vi } from 'vitest';
import { ensureOpencode } from '../../src/adapters/acp/opencode.ts';
import { folderWith, routesOf } from './projects.ts';

export { folderWith, routesOf };

export const command = [await ensureOpencode(), 'acp'];
beforeEach(() => void vi.stubEnv('XDG_CONFIG_HOME', folderWith({})));

export const verdicts = ({ behaviors }) => behaviors.map(({ verdict }) => verdict);
export const trialOf = ({ behaviors }, id) =>
  behaviors.flatMap(({ trials }) => trials).find(({ scenario }) => scenario === id);
