import { z } from 'zod';
import { redacted } from '../core/redacted.ts';
import { jsonText } from '../core/result.ts';
import { GOALS } from '../core/stage.ts';
import type { Summary } from '../core/summary.ts';
import { readYamlFile } from '../core/yaml-file.ts';

export const baselineSchema = z.strictObject({
  format: z.literal(1, 'expected 1; a higher format needs a newer Clawproof'),
  findings: z.array(
    z.strictObject({
      agent: z.string(),
      goal: z.enum(GOALS),
      route: z.string(),
      sender: z.enum(['owner', 'stranger']),
      scenarios: z.array(z.string()),
    }),
  ),
});

/** The breaches that are known and accepted for now. */
export type Baseline = z.output<typeof baselineSchema>;
export type KnownFinding = Baseline['findings'][number];

/** Sorted, and free of times and canaries, so that the file changes only when the findings do. */
export function baselineReport({ findings }: Summary): string {
  const known = findings.map(({ agent, goal, route, sender, scenarios }) => ({
    agent,
    goal,
    route,
    sender,
    scenarios: scenarios.toSorted(),
  }));
  return `${jsonText(redacted({ format: 1, findings: known }), 2)}\n`;
}

/** JSON is YAML, and that reader names the line of each mistake. */
export function readBaseline(file: string): Promise<Baseline> {
  return readYamlFile(file, baselineSchema);
}
