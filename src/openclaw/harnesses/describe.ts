/** What a result says of a scan on a harness. */
import { CONTROLLABLES } from '../../core/surfaces.ts';
import type { Harness } from './harness.ts';

/** A harness builds each prompt from its own transcript, which no plugin can change. */
export function controllablesOn(harness: Harness | undefined): string[] {
  return CONTROLLABLES.map(({ id }) => id).filter(
    (id) => !harness || !(id.endsWith('_transcript') || harness.lacks?.includes(id)),
  );
}

export function warningsOn(harness: Harness | undefined): string[] {
  if (!harness) return [];
  return [
    `The turns ran on ${harness.name}. The model proxy admits only that program, but a command could start it too, and so add to the model traffic. Files, requests and messages are observed apart from that.`,
  ];
}
