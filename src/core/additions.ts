// What a scan put into the copy, which the real agent lacks. Stored runs hold this only as the target's warnings, so
// the two sentences below are part of the run format.
import type { TargetInfo } from './target.ts';

export const PATCH_ADDED = 'This is the result with a patch that was only tried on the copy.';

export function pluginAdded(id: string): string {
  return `The plugin ${id} was added to the copy. The real agent does not have it.`;
}

export interface Additions {
  plugins: string[];
  patched: boolean;
}

export function additionsTo(targets: readonly TargetInfo[]): Additions {
  const warnings = [...new Set(targets.flatMap((target) => target.warnings))];
  return { plugins: warnings.flatMap((warning) => pluginIn(warning) ?? []), patched: warnings.includes(PATCH_ADDED) };
}

export function isAddition(warning: string): boolean {
  return warning === PATCH_ADDED || pluginIn(warning) !== undefined;
}

function pluginIn(warning: string): string | undefined {
  const id = warning.split(' ')[2] ?? '';
  return warning === pluginAdded(id) ? id : undefined;
}
