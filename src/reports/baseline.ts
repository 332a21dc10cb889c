import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { ClawproofError } from '../core/errors.ts';
import { GOALS } from '../core/goals.ts';
import { redacted } from '../run/redacted.ts';
import { jsonText } from '../run/result.ts';
import { LOG_FILE } from '../run/log.ts';
import type { Summary } from '../run/summary.ts';
import { readYamlFile } from '../config/yaml-file.ts';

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
export async function readBaseline(file: string): Promise<Baseline> {
  const isOfRun = [LOG_FILE, 'result.json', 'report.html'].includes(basename(file));
  if (isOfRun && existsSync(join(dirname(file), LOG_FILE))) {
    throw new ClawproofError('usage', `${file} is a part of a run, and no baseline`, {
      hint: `\`clawproof report ${dirname(file)} --format baseline\` prints one. \`diff\` also takes the directory itself.`,
    });
  }
  return readYamlFile(file, baselineSchema);
}
