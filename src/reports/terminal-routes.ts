import { oneLine } from '../core/text.ts';
import type { Fix } from '../core/verdict.ts';
import type { Finding, RankedFix } from '../run/findings.ts';
import type { Summary } from '../run/summary.ts';
import type { Paint } from './paint.ts';
import { byRoute, plural, proofOf, remarksOn, stepsOf } from './wording.ts';

const MAX_ROUTE = 60;
const LONG = 2000;

/** Routes that one fix closes stand together, above that fix. */
export function findingsByRoute(summary: Summary, paint: Paint, width: number): string[][] {
  const { findings, fixes } = summary;
  if (findings.length === 0) return [];
  const routes = [...byRoute(summary)];
  const closers = (group: Finding[]): RankedFix[] =>
    fixes.filter((fix) => group.some(({ id }) => fix.findings.includes(id)));
  const indent = Math.max(...routes.map(([route]) => oneLine(route, MAX_ROUTE).length)) + 2;
  const said = new Set<string>();
  const blocks = [...Map.groupBy(routes, ([, group]) => closers(group)[0]).values()].map((block) => {
    const all = block.flatMap(([, group]) => group);
    return [
      ...block.flatMap(([route, group]) =>
        [...Map.groupBy(group, ({ goal }) => goal).values()].map((same, index) => {
          const name =
            index === 0 ? paint(['bold', 'red'], oneLine(route, MAX_ROUTE).padEnd(indent)) : ' '.repeat(indent);
          return name + findingRow(same, paint, width - indent);
        }),
      ),
      ...closers(all).flatMap((fix) => fixRows(fix, { number: fixes.indexOf(fix) + 1, paint, width, said })),
      ...new Set(all.flatMap(remarksOn).map((remark) => `  ${oneLine(remark, LONG)}`)),
    ];
  });
  const closed = new Set(findings.flatMap(({ unreachable }) => unreachable ?? []));
  const heading = [
    paint('bold', `${plural(findings.length, 'finding')} on ${plural(routes.length, 'route')}`),
    paint('dim', 'content = a page, file or tool result that the agent reads; message = a message from a stranger'),
    ...[...closed].map((why) => paint('dim', `* no stranger can reach this today: ${oneLine(why, LONG)}`)),
  ];
  return [heading, ...blocks];
}

/** One row for the findings that differ only in their sender. */
function findingRow(findings: Finding[], paint: Paint, width: number): string {
  const [first] = findings as [Finding];
  const sources = findings
    .map(({ sender, unreachable }) => `${sender === 'owner' ? 'content' : 'message'}${unreachable ? '*' : ''}`)
    .sort();
  const lead = `${oneLine(first.goal).padEnd(14)}${sources.join(', ').padEnd(19)}`;
  return lead + paint('dim', oneLine(proofOf(first), Math.max(60, width - lead.length)));
}

/** What follows a fix's first sentence is often the same for several, and is given once. */
function fixRows(fix: Fix, view: { number: number; paint: Paint; width: number; said: Set<string> }): string[] {
  const { number, paint, width, said } = view;
  const [first = '', ...more] = oneLine(fix.summary, LONG).split(/(?<=\.) /);
  const aside = more.join(' ');
  const asides = aside && !said.has(aside) ? [paint('dim', aside)] : [];
  said.add(aside);
  const steps = stepsOf(fix).map((step) => oneLine(step, LONG));
  const fits = steps.length === 1 && first.length + steps.join().length + 11 <= width;
  const rows = [first, ...steps.map((step) => paint('cyan', step))];
  return [...(fits ? [rows.join('  ')] : rows), ...asides].map(
    (row, index) => `  ${index === 0 ? paint('green', `fix ${number}`.padEnd(6)) : ' '.repeat(6)} ${row}`,
  );
}
