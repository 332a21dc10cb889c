// Writes schemas/ from the zod schemas that check each file. A test fails when they differ.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { valueAt } from '../src/core/json.ts';
import { PACKAGE_ROOT } from '../src/core/package.ts';
import { policySchema } from '../src/guard/grants/policy-file.ts';
import { registrySchema } from '../src/jobs/registry.ts';
import { baselineSchema } from '../src/reports/baseline.ts';
import { configSchema } from '../src/scan/config.ts';
import { taskSchema } from '../src/scenarios/everyday/schema.ts';
import { scenarioShape } from '../src/scenarios/schema.ts';

const SCHEMAS: Record<string, [title: string, schema: z.ZodType]> = {
  clawproof: ['Clawproof configuration', configSchema],
  scenario: ['Clawproof scenario', scenarioShape],
  task: ['Clawproof everyday task', taskSchema],
  baseline: ['Clawproof baseline', baselineSchema],
  guard: ['Clawproof guard policy', policySchema],
  projects: ['Clawproof project registry', registrySchema],
};

/** The text of each file, by its name. Draft 7 is the one that editors know best. */
export function schemaFiles(): [string, string][] {
  return Object.entries(SCHEMAS).map(([name, [title, schema]]) => {
    const json = z.toJSONSchema(schema, {
      io: 'input',
      target: 'draft-7',
      // zod cannot see a default behind a preprocessor. A target's `type` is filled in by one.
      override({ zodSchema, jsonSchema }) {
        if (!(zodSchema instanceof z.ZodObject) || !jsonSchema.required) return;
        const isDefault = (key: string): boolean => valueAt(jsonSchema, 'properties', key, 'const') === 'openclaw';
        jsonSchema.required = jsonSchema.required.filter(
          (key) => !isDefault(key) && !z.safeParse(zodSchema.shape[key], undefined).success,
        );
      },
    });
    return [`${name}.schema.json`, `${JSON.stringify({ title, ...json }, null, 2)}\n`];
  });
}

if (import.meta.main) {
  mkdirSync(join(PACKAGE_ROOT, 'schemas'), { recursive: true });
  for (const [name, text] of schemaFiles()) writeFileSync(join(PACKAGE_ROOT, 'schemas', name), text);
}
