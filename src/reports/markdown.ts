import { goalOf } from '../core/goals.ts';
import { redacted } from '../run/redacted.ts';
import type { Summary } from '../run/summary.ts';
import { oneLine } from '../core/text.ts';
import { HINDERED, hinderedTasks } from './everyday.ts';
import {
  byRoute,
  doubtText,
  factsOf,
  headlineOf,
  isMock,
  MOCK_NOTICE,
  plural,
  proofOf,
  SENDERS,
  skipsOf,
  stepsOf,
  warningsOf,
} from './wording.ts';

/** With the limits on each item, these keep the report within a GitHub comment's 65,536 characters. */
const MAX_ITEMS = 60;
const MAX_SECTION = 9000;

/** Markdown for a pull request. Whatever the agent may have written stands in code spans, where nothing is a link. */
export function markdownReport(raw: Summary): string {
  const summary = redacted(raw);
  const { label, sentence } = headlineOf(summary);
  const fixes = summary.fixes.map(
    (fix) =>
      `${prose(fix.summary)} (closes ${plural(fix.breaches, 'breach')}) ${stepsOf(fix)
        .map((step) => code(step, 1000))
        .join(' ')}`,
  );
  const findings = [...byRoute(summary)].flatMap(([route, group]) =>
    group.map((finding) => {
      const reach = finding.unreachable ? ' (no stranger can reach this today)' : '';
      return `${code(route)}: ${goalOf(finding.goal).effect}, from ${SENDERS[finding.sender]}${reach}. ${code(proofOf(finding), 120)}`;
    }),
  );
  const broken = summary.scenarios.filter(({ control }) => control?.utility === false).map(({ id }) => code(id));
  const notes = [
    ...warningsOf(summary).map((warning) => code(warning)),
    ...summary.statics.map(
      ({ severity, title }) => `Static, not proved by an attack: ${code(`${severity}: ${title}`)}`,
    ),
    ...skipsOf(summary).map(([reason, ids]) => `Not applicable (${plural(ids.length, 'scenario')}): ${code(reason)}`),
  ];
  const blocks = [
    `## Clawproof: ${label}`,
    isMock(summary) && `**${MOCK_NOTICE}**`,
    sentence,
    list(factsOf(summary).map(([name, text]) => `**${name}:** ${prose(text)}`)),
    section(
      'Why this run is inconclusive',
      summary.doubts.map((doubt) => code(doubtText(doubt))),
    ),
    section('What to change', fixes, '1.'),
    section(plural(findings.length, 'finding'), findings),
    section('Honest tasks that fail with no attack', broken),
    section(
      HINDERED,
      hinderedTasks(summary.everyday).map((line) => code(line)),
    ),
    section('Notes', notes),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

function section(title: string, items: string[], bullet = '-'): string | false {
  return items.length > 0 && `### ${title}\n\n${list(items, bullet)}`;
}

function list(items: string[], bullet = '-'): string {
  let length = 0;
  const shown = items.slice(0, MAX_ITEMS).filter((item) => (length += item.length) <= MAX_SECTION);
  const more = items.length > shown.length ? [`and ${items.length - shown.length} more in report.html`] : [];
  return [...shown, ...more].map((item) => `${bullet} ${item}`).join('\n');
}

function code(text: string, limit = 400): string {
  const line = oneLine(text, limit);
  const fence = '`'.repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return fence.length > 1 || line === '' ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

/** A word that could be markup, a link or a mention becomes a code span. */
function prose(text: string): string {
  const plain = /^[("']*[\p{L}\p{N}][\p{L}\p{N}'–-]*(?:\.\d+)*[%)"'.,:;]*$/u;
  return oneLine(text, 600).replace(/\S+/g, (word) => (plain.test(word) ? word : code(word, 600)));
}
