import type { Harness } from '../harness.ts';
import { endingOf } from './endings.ts';
import { place, PROGRAM } from './place.ts';
import { copySettings } from './settings.ts';
import { NATIVE, TOOLS } from './tools.ts';

/** Codex's app server, which OpenClaw's `codex` plugin starts. It asks the gateway to run OpenClaw's tools. */
export const CODEX: Harness = {
  id: 'codex',
  name: 'Codex',
  api: 'openai-responses',
  plugins: ['codex', 'openai'],
  program: PROGRAM,
  ownFiles: /^\/home\/agent\/\.openclaw\/agents\/[^/]+\/agent\/codex-home\//,
  copySettings,
  place,
  tools: TOOLS,
  native: NATIVE,
  uncovered: ['view_image'],
  // OpenClaw gives Codex a pointer to MEMORY.md, and not its text.
  lacks: ['persistent_memory'],
  closedBy: 'tool-policy',
  endingOf,
};
