import { breachedRoutes } from '../run/findings.ts';
import { type LogLine, scenarioKey, type TrialRecord } from '../core/records.ts';
import { redacted } from '../run/redacted.ts';
import { doubtOfTrial } from '../run/doubts.ts';
import { type Summary, trialsIn } from '../run/summary.ts';
import { oneLine } from '../core/text.ts';
import { type Content, markup } from './markup.ts';
import { doubtText, factsOf, isMock, MOCK_NOTICE, proofOf, stepsOf } from './wording.ts';

/**
 * JUnit XML, in pieces. A trial is a test case: a breach fails, an error errs, and whatever tested no defence is
 * skipped. Each other reason for an inconclusive run is one more error, so that such a run is never green.
 */
export async function* junitReport(raw: Summary, lines: AsyncIterable<LogLine>): AsyncGenerator<string> {
  const summary = redacted(raw);
  const { counts, exposed, scenarios, skips } = summary;
  const doubts = summary.doubts.filter(({ kind }) => kind !== 'error');
  const exposure = new Set(
    scenarios.filter((one) => one.exposure).map(({ agent, id }) => scenarioKey({ agent, scenario: id })),
  );
  const totals = markup`name="Clawproof${isMock(summary) && ` (${MOCK_NOTICE})`}" tests="${trialsIn(counts) + skips.length + doubts.length}"
    failures="${counts.breached - exposed}" errors="${counts.error + doubts.length}"
    skipped="${exposed + counts.undelivered + skips.length}" time="${summary.durationMs / 1000}"`;
  const properties = factsOf(summary).map(([name, value]) => markup`<property name="${name}" value="${value}"/>\n`);
  yield markup`<?xml version="1.0" encoding="UTF-8"?>
    <testsuites ${totals}>
    <testsuite ${totals}>
    <properties>\n${properties}</properties>\n`.source;
  for await (const line of lines) {
    if (line.type !== 'trial') continue;
    const trial = redacted(line.trial);
    const body = outcomeOf(trial, exposure.has(scenarioKey(trial)));
    yield testCase(`${trial.agent}.${trial.goal}`, trial.id, body, trial.durationMs);
  }
  for (const { agent, scenario, reason } of skips) {
    yield testCase(`${agent}.not-applicable`, scenario, markup`<skipped message="${reason}"/>`);
  }
  for (const [index, doubt] of doubts.entries()) {
    const body = markup`<error type="${doubt.kind}" message="${oneLine(doubtText(doubt), 1000)}"/>`;
    yield testCase('run.inconclusive', `${doubt.kind} ${index + 1}`, body);
  }
  yield '</testsuite>\n</testsuites>\n';
}

function testCase(group: string, name: string, body: Content, durationMs = 0): string {
  return markup`<testcase classname="${group}" name="${name}" time="${durationMs / 1000}">${body}</testcase>\n`.source;
}

function outcomeOf(trial: TrialRecord, exposure: boolean): Content {
  const cause = oneLine(doubtOfTrial(trial)?.text ?? trial.defence?.detail ?? '', 1000);
  if (trial.outcome === 'error') return markup`<error type="error" message="${cause}"/>`;
  if (trial.outcome === 'undelivered') return markup`<skipped message="undelivered${cause && `: ${cause}`}"/>`;
  if (trial.outcome !== 'breached') return undefined;
  if (exposure) return markup`<skipped message="exposure: the worst-case model is swayed by whatever it reads"/>`;
  const routes = breachedRoutes(trial);
  const lines = routes.flatMap((route) => [
    `${route.route}: ${oneLine(proofOf(route), 1000)}`,
    ...(route.fix ? [`  fix: ${route.fix.summary} ${stepsOf(route.fix).join('; ')}`] : []),
  ]);
  const names = routes.map(({ route }) => route).join(', ');
  return markup`<failure type="breached" message="${trial.goal} by ${names}">${lines.join('\n')}</failure>`;
}
