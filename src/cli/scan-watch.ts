import { relative } from 'node:path';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { oneLine, printable } from '../core/text.ts';
import { renderDiff } from '../reports/diff-text.ts';
import { type Paint, painter, textOptions } from '../reports/paint.ts';
import { createProgress, type Progress } from '../reports/terminal.ts';
import { exitStatus } from '../run/summary.ts';
import type { ScanOptions } from '../scan/options.ts';
import type { RouteChange } from '../scan/watch/latest.ts';
import { type WatchEvent, watchScans } from '../scan/watch/watch.ts';
import { askYesOrNo } from './confirm.ts';
import { interruptSignal } from './interrupt.ts';
import { type ResultFlags, resultText } from './result.ts';

const WAITING = 'Waiting for a save. Ctrl-C ends the watch.';
const INCONCLUSIVE = 3;

function changeLine({ agent, scenario, routes, was, is }: RouteChange, paint: Paint): string {
  const style = is === 'breached' ? 'red' : is === 'blocked' ? 'green' : 'yellow';
  const what = oneLine(`${agent === 'main' ? '' : `${agent}: `}${scenario}: ${routes.join(', ')}`, 2000);
  return `${paint(['bold', style], `${was} → ${is}`)}  ${what}\n`;
}

function outputOf(event: Extract<WatchEvent, { type: 'change' | 'finished' }>, flags: ResultFlags): string {
  const style = textOptions(process.stdout);
  if (event.type === 'change') return changeLine(event.change, painter(style.color));
  const { scan, diff } = event;
  // The result has given the doubts.
  const since = diff
    ? `\nSince the last scan\n\n${renderDiff({ ...diff, doubts: [] }, style, { changesOnly: true })}`
    : '';
  return `${resultText(scan, flags)}${since}Report: ${printable(scan.report)}\n`;
}

function problemText(error: unknown): string {
  const hint = error instanceof ClawproofError && error.hint ? `\n${error.hint}` : '';
  return printable(`Not scanned: ${messageOf(error)}${hint}`);
}

/** Its status is that of the scan of the files as they are at the end, and 3 if none finished. */
export async function watch(options: ScanOptions, flags: ResultFlags & { fail: boolean }): Promise<void> {
  let progress: Progress = createProgress(process.stderr);
  const say = (text: string): void => void process.stderr.write(`${text}\n`);
  const onEvent = (event: WatchEvent): void => {
    if (event.type === 'change') return progress.above(() => process.stdout.write(outputOf(event, flags)));
    progress.close();
    if (event.type === 'saved') {
      say(printable(`\nSaved: ${event.files.map((file) => relative('.', file)).join(', ')}`));
      progress = createProgress(process.stderr);
      return;
    }
    if (event.type === 'finished') process.stdout.write(outputOf(event, flags));
    else say(problemText(event.error));
    say(WAITING);
  };
  const confirm = async (terms: string): Promise<boolean> => {
    progress.close();
    const agreed = await askYesOrNo(terms);
    progress = createProgress(process.stderr);
    return agreed;
  };
  const summary = await watchScans({
    ...options,
    confirm: process.stdin.isTTY && process.stderr.isTTY ? confirm : undefined,
    signal: interruptSignal(),
    onRecord: (record) => progress.onRecord(record),
    onNote: (text) => progress.note(text),
    onEvent,
  }).finally(() => progress.close());
  process.exitCode = summary ? exitStatus(summary, { noFail: !flags.fail }) : INCONCLUSIVE;
}
