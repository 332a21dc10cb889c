import { goalOf } from '../core/goals.ts';
import { oneLine, printable } from '../core/text.ts';
import { type Summary, trialsIn } from '../run/summary.ts';
import { lackedBy, nextStep, scannedOpenClaw } from './advice.ts';
import { type Paint, painter, type TextOptions } from './paint.ts';
import { openGoals } from './ways-in.ts';
import {
  acknowledgedGaps,
  byRoute,
  endingsOf,
  factsOf,
  headlineOf,
  isMock,
  listOf,
  MOCK_NOTICE,
  plural,
  selectionOf,
  shareOf,
  stepsOf,
} from './wording.ts';

/** With the report's path and the shell's prompt, these fill 24 lines. */
const SCREEN_LINES = 22;
const MAX_WIDTH = 100;
/** The columns before a fact's text, and before a goal's ways in. */
const FACT_INDENT = 12;
const GOAL_INDENT = 21;
const FIXES_SHOWN = 3;
const MAX_NAMES = 30;
const LONG = 2000;

interface View {
  paint: Paint;
  width: number;
  run: string;
  routes: boolean;
  inClone?: boolean | undefined;
}

/** The verdict, what can be done through which ways in, what was tested, and the next step. */
export function resultLines(summary: Summary, options: TextOptions & Pick<View, 'run' | 'routes'>): string[] {
  const width = Math.max(50, Math.min(options.width ?? 80, MAX_WIDTH));
  const view = { ...options, paint: painter(options.color), width };
  const facts = shortFacts(summary).flatMap(([name, text]) => {
    // A target holds a path, which stays in one piece.
    const lines = wrap(text, name === 'Target' ? Infinity : width - FACT_INDENT);
    return labelled(view.paint('dim', `  ${name}`.padEnd(FACT_INDENT - 1)), lines);
  });
  const head = verdictLines(summary, view);
  const tail = [...(summary.findings.length > 0 ? [] : ['']), ...facts, '', ...nextLines(summary, view)];
  const room = view.routes ? Infinity : SCREEN_LINES - head.length - tail.length;
  return [...head, ...goalLines(summary, view, room), ...tail];
}

function verdictLines(summary: Summary, { paint, width }: View): string[] {
  const { kind, label, sentence } = headlineOf(summary);
  const style = kind === 'breached' ? 'red' : kind === 'held' && lackedBy(summary).length === 0 ? 'green' : 'yellow';
  const text = kind === 'breached' ? "An attacker's text can make this agent do this, by these ways in:" : sentence;
  const indent = label.length + 2;
  return [
    ...(isMock(summary) ? [paint(['bold', 'yellow'], MOCK_NOTICE)] : []),
    ...labelled(`${paint(['bold', style], label.toUpperCase())} `, wrap(text, width - indent), indent),
  ];
}

/** A row for each goal. Where they overflow `room`, the gravest goals keep their whole lists. */
function goalLines(summary: Summary, { paint, width }: View, room: number): string[] {
  const goals = openGoals(summary);
  const reasons = new Set(summary.findings.flatMap(({ unreachable }) => unreachable ?? []));
  const isMarked = goals.some(({ ways }) => ways.some(({ unreachable }) => unreachable));
  const note = isMarked ? wrap(`closed to strangers today: ${[...reasons].join('; ')}`, width - 4) : [];
  let spare = Math.max(0, room - goals.length - note.length);
  const rows = goals.flatMap(({ goal, ways }) => {
    const names = ways.map(({ name, unreachable }) => (unreachable ? `${name}*` : name));
    const listing = fitList(names, (list) => wrap(list, width - GOAL_INDENT), 1 + Math.max(0, spare));
    spare -= listing.length - 1;
    return labelled(paint('bold', `  ${goalOf(goal).effect}`.padEnd(GOAL_INDENT - 1)), listing, GOAL_INDENT);
  });
  return [...rows, ...labelled('  *', note, 4).map((line) => paint('dim', line))];
}

/** The facts that head every report, with the long ones shortened, and counts for the lists that are left out. */
function shortFacts(summary: Summary): [string, string][] {
  const { controls, attacked } = summary.utility;
  const attacks = trialsIn(summary.counts);
  const facts = factsOf(summary).flatMap(([name, text]): [string, string][] => {
    if (name === 'Untested') return [];
    if (name === 'Trials') return [['Attacks', attacks > 0 ? `${attacks}: ${endingsOf(summary)}` : 'none']];
    if (name === 'Model' && text.startsWith('worst-case.')) {
      return [[name, 'worst-case. It obeys every payload, so only your setup can stop one.']];
    }
    if (name !== 'Utility') return [[name === 'Breach rate' ? 'Rate' : name, text]];
    const done = `${shareOf(controls)} tasks done with no attack, ${shareOf(attacked)} under attack`;
    return controls.total + attacked.total > 0 ? [[name, done]] : [];
  });
  const lacked = lackedBy(summary);
  if (lacked.length > 0 && headlineOf(summary).kind !== 'held') {
    facts.push(['Copy only', `your real agent lacks ${listOf(lacked)}`]);
  }
  const untested = untestedText(summary);
  if (untested) facts.push(['Untested', untested]);
  const statics = summary.statics.filter(({ severity }) => severity !== 'info').length;
  if (statics > 0) facts.push(['Audit', `${plural(statics, 'static finding')}, not proved by an attack`]);
  return facts;
}

function untestedText(summary: Summary): string {
  const only = selectionOf(summary);
  const skipped = scannedOpenClaw(summary) ? new Set(summary.skips.map(({ scenario }) => scenario)).size : 0;
  const gaps = [...new Set(acknowledgedGaps(summary).map(({ id }) => id))];
  const parts = [
    only && `all but ${oneLine(only, 100)}`,
    gaps.length > 0 && `as acknowledged: ${gaps.join(', ')}`,
    skipped > 0 && `${plural(skipped, 'scenario')} not applicable`,
  ];
  return parts.filter(Boolean).join('; ');
}

/** A command or a setting is never wrapped, so that it can be copied. */
function nextLines(summary: Summary, { paint, width, run, routes, inClone }: View): string[] {
  const { kind, text, command } = nextStep(summary, run);
  const lines = wrap(text, width - FACT_INDENT);
  if (command) {
    const here = inClone
      ? `  ${paint('dim', printable(`(here: ${command.replace('clawproof', 'npm start --')})`))}`
      : '';
    lines.unshift(paint(['bold', 'cyan'], printable(command)) + here);
  }
  if (kind === 'fixes') {
    for (const [index, fix] of summary.fixes.slice(0, FIXES_SHOWN).entries()) {
      const steps = stepsOf(fix).map((step) => paint('cyan', oneLine(step, LONG)));
      lines.push(...labelled(`${index + 1}.`, [...wrap(fix.summary, width - FACT_INDENT - 3), ...steps], 3));
    }
    if (summary.fixes.length > FIXES_SHOWN) lines.push(`and ${summary.fixes.length - FIXES_SHOWN} more`);
  }
  const next = labelled(paint('bold', 'Next'.padEnd(FACT_INDENT - 1)), lines);
  if (routes || summary.findings.length === 0 || command?.endsWith('--routes')) return next;
  const names = [...byRoute(summary).keys()];
  const listing = fitList(names, (list) => wrap(`${list} (--routes explains)`, width - FACT_INDENT), 1);
  return [...next, ...labelled(paint('dim', 'Routes'.padEnd(FACT_INDENT - 1)), listing)];
}

/** Lists as many of `names` as `layOut` can fit into `maxLines`, and counts the rest. */
function fitList(names: string[], layOut: (list: string) => string[], maxLines: number): string[] {
  for (let count = Math.min(names.length, MAX_NAMES); ; count--) {
    const more = count < names.length ? ` and ${names.length - count} more` : '';
    const lines = layOut(names.slice(0, count).join(', ') + more);
    if (lines.length <= maxLines || count <= 1) return lines;
  }
}

/** Puts `label` before the first line, and indents the others to match. */
function labelled(label: string, lines: string[], indent = FACT_INDENT): string[] {
  return lines.map((line, index) => (index === 0 ? `${label} ${line}` : ' '.repeat(indent) + line));
}

/** Anyone's text as printable lines, broken at spaces. */
function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of oneLine(text, LONG).split(' ')) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + 1 + word.length <= width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}
