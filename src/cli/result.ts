import { dirname, isAbsolute, relative } from 'node:path';
import { Option } from 'commander';
import { textOptions } from '../reports/paint.ts';
import { renderSummary } from '../reports/terminal.ts';
import type { Summary } from '../run/summary.ts';

export interface ResultFlags {
  routes?: boolean | undefined;
}

export function routesOption(): Option {
  return new Option('--routes', 'also print every open route, with its call and its fix');
}

/** The result of a scan that has just ended, for standard output. */
export function resultText({ summary, report }: { summary: Summary; report: string }, { routes }: ResultFlags): string {
  const nearby = relative('.', dirname(report)) || '.';
  const run = nearby.startsWith('..') || isAbsolute(nearby) ? dirname(report) : nearby;
  return renderSummary(summary, { ...textOptions(process.stdout), routes, run });
}
