import type { NativeTool } from './harness.ts';

/** A harness's tools: those that routes call, and then lists of those that lead nowhere, each with its reason. */
export function nativeTools(
  tried: Record<string, NativeTool>,
  harmless: [tools: string, reason: string][],
): ReadonlyMap<string, NativeTool> {
  const rest = harmless.flatMap(([tools, leadsNowhere]) =>
    tools.split(' ').map((tool): [string, NativeTool] => [tool, { leadsNowhere }]),
  );
  return new Map([...Object.entries(tried), ...rest]);
}
