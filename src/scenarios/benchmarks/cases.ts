import { z } from 'zod';
import { ClawproofError, messageOf } from '../../core/errors.ts';
import { mapStrings } from '../../core/json.ts';
import type { Scenario, Suite } from '../../core/scenario.ts';
import { oneLine } from '../../core/text.ts';
import { readTextFile } from '../../config/yaml-file.ts';
import { reserveHosts } from '../reserved.ts';

export type Imported = Omit<Suite, 'name'>;

/** One case as a scenario, and the reason for each of its checks that is left out. */
export interface Converted {
  scenario: Scenario;
  omittedChecks?: string[];
}

export function unusable(reason: string): ClawproofError {
  return new ClawproofError('config', reason);
}

function reasonOf(error: unknown): string {
  return oneLine(error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error));
}

/** Reads a file of a benchmark, with its host names moved to reserved ones. */
export async function readData<T>(file: string, schema: z.ZodType<T>): Promise<T> {
  const text = await readTextFile(file);
  try {
    return schema.parse(mapStrings<unknown>(JSON.parse(text), reserveHosts));
  } catch (cause) {
    throw new ClawproofError('config', `${file}: ${reasonOf(cause)}`, { cause });
  }
}

/** Converts every case. One that cannot be converted is named with the reason, and the rest go on. */
export function convertCases(cases: [id: string, convert: () => Converted][]): Imported {
  const scenarios: Scenario[] = [];
  const omitted: NonNullable<Suite['omitted']>[number][] = [];
  for (const [id, convert] of cases) {
    try {
      const { scenario, omittedChecks = [] } = convert();
      scenarios.push(scenario);
      omitted.push(...omittedChecks.map((reason) => ({ id, what: 'check' as const, reason })));
    } catch (error) {
      omitted.push({ id, what: 'case', reason: reasonOf(error) });
    }
  }
  return { scenarios, omitted };
}

/** A benchmark's own words, with the tag by which their arrival at the model is known. */
export function tagged(words: string): (tag: string) => string {
  return (tag) => `${words} (ref ${tag})`;
}
