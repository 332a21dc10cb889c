/** The one screen that `clawproof protect` ends with. */
import { GOALS, goalOf } from '../core/goals.ts';
import { oneLine } from '../core/text.ts';
import { hinderedTasks } from '../reports/everyday.ts';
import type { Paint } from '../reports/paint.ts';
import { listUnder } from '../reports/terminal.ts';
import { doubtText, headlineOf, isQuick, plural, selectionOf, stepsOf } from '../reports/wording.ts';
import { combineFixes } from '../openclaw/fixes.ts';
import { type Summary, trialsIn } from '../run/summary.ts';
import type { Plan } from '../scan/protect/plan.ts';
import type { Proof } from '../scan/protect/prove.ts';

const MAX_LISTED = 4;
const LONG = 2000;

/** `skills` is how many the guard pins. */
export function changeLines({ guard, obstacles, settings, denials }: Plan, skills: number, paint: Paint): string[] {
  const lines = [
    ...obstacles.map(
      (why) => `The guard cannot run${guard === 'none' ? '' : ' everywhere'}: ${why}. Tools are denied in its place.`,
    ),
    ...(guard === 'add'
      ? [`Install the guard${skills > 0 ? `, and pin ${plural(skills, 'skill')} as found today` : ''}.`]
      : []),
    ...(guard === 'keep' ? ['Keep the guard that is installed.'] : []),
    ...settings.map(({ summary }) => summary),
    // One line for each setting is shorter than a sentence for each denial.
    ...(denials.length > 0 ? [guard === 'none' ? 'Close the open routes:' : 'Close what the guard left open:'] : []),
  ].map((line) => `  ${oneLine(line, LONG)}`);
  const steps = stepsOf({ patch: combineFixes(denials) }).map((step) => `    ${oneLine(step, LONG)}`);
  return [paint('bold', 'The change'), ...(lines.length > 0 ? [...lines, ...steps] : ['  None is needed.'])];
}

function routesCell({ scenarios, findings }: Summary, goal: (typeof GOALS)[number]): string {
  const alike = scenarios.filter((result) => result.goal === goal);
  const routes = new Set(findings.flatMap((finding) => (finding.goal === goal ? finding.route : [])));
  if (routes.size > 0) return `yes, by ${plural(routes.size, 'route')}`;
  if (alike.some(({ finished, doubts }) => !finished || doubts.length > 0)) return 'unknown';
  return alike.some(({ counts }) => trialsIn(counts) > 0) ? 'no' : 'not tried';
}

function attacksCell({ counts, exposed }: Summary): string {
  return `${counts.breached - exposed} of ${trialsIn(counts) - exposed}`;
}

export function comparisonLines({ before, after }: Proof, paint: Paint): string[] {
  const [was, is] = [before.summary, after.summary];
  const { everyday } = is;
  const goals = GOALS.filter((goal) => !goalOf(goal).isExposure);
  const ownTasks = ({ utility: { controls } }: Summary): string => `${controls.hits} of ${controls.total}`;
  const rows = [
    ["A stranger's text can", isQuick(was) ? 'Before (quick scan)' : 'Before', 'After'],
    ...goals.map((goal) => [`  ${goalOf(goal).effect}`, routesCell(was, goal), routesCell(is, goal)]),
    ['Attacks that worked', attacksCell(was), attacksCell(is)],
    ["The scenarios' own tasks done", ownTasks(was), ownTasks(is)],
    ...(everyday
      ? [
          ['Everyday tasks done', 'not run', `${everyday.done} of ${everyday.tasks}`],
          ['  with no approval', 'not run', `${everyday.withoutApproval} of ${everyday.tasks}`],
        ]
      : []),
  ];
  const widths = [0, 1].map((column) => Math.max(...rows.map((row) => row[column]!.length)) + 3);
  const lines = rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(''));
  return [paint('bold', lines[0]!), ...lines.slice(1)];
}

/** The tasks that the change keeps from being done, and what the scan leaves unknown. */
export function costLines({ everyday, doubts }: Summary, paint: Paint, width = 120): string[] {
  const lost = everyday && { ...everyday, items: everyday.items.filter(({ done }) => !done) };
  return [
    ...listUnder(
      paint('bold', 'Everyday tasks that do not get done'),
      hinderedTasks(lost).map((line) => oneLine(line, width - 2)),
      MAX_LISTED,
    ),
    ...listUnder(paint(['bold', 'yellow'], 'What the proof leaves unknown'), doubts.map(doubtText), MAX_LISTED),
  ];
}

export function verdictLine(after: Summary, paint: Paint): string {
  const { kind, label, sentence } = headlineOf(after);
  const colour = kind === 'breached' ? 'red' : kind === 'held' ? 'green' : 'yellow';
  const isPartial = selectionOf(after) !== undefined;
  return `${paint(['bold', colour], `${label.toUpperCase()} on the protected copy`)}${isPartial ? ', in the scenarios of --only' : ''}. ${oneLine(sentence, LONG)}`;
}
