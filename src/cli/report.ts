import { pipeline } from 'node:stream/promises';
import { type Command, Option } from 'commander';
import { isObject } from '../core/json.ts';
import { FORMATS, type Format, renderReport } from '../reports/formats.ts';
import { textOptions } from '../reports/paint.ts';
import { type ResultFlags, routesOption } from './result.ts';

export function define(command: Command): void {
  command
    .argument('<run>', 'a run directory')
    .addOption(new Option('--format <format>', 'what to write to standard output').choices(FORMATS).default('text'))
    .addOption(routesOption())
    .addHelpText(
      'after',
      `
Examples:
  clawproof report RUN --routes
  clawproof report RUN --format sarif > clawproof.sarif
  clawproof report RUN --format baseline > clawproof-baseline.json

The exit status is 0 whenever a report was written, whatever it says.`,
    )
    .action(async (run: string, { format, routes }: ResultFlags & { format: Format }) => {
      const pieces = await renderReport(run, format, { ...textOptions(process.stdout), routes });
      await pipeline(pieces, process.stdout, { end: false }).catch((error: unknown) => {
        // A reader such as `head` may leave early.
        if (!isObject(error) || error.code !== 'EPIPE') throw error;
      });
    });
}
