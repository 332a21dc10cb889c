import { createHash } from 'node:crypto';
import { relative, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { goalOf } from '../core/goals.ts';
import type { Finding } from '../run/findings.ts';
import type { JsonObject } from '../core/json.ts';
import type { StaticFinding } from '../core/target.ts';
import { redacted } from '../run/redacted.ts';
import { jsonText } from '../run/result.ts';
import { exitStatus, type Summary } from '../run/summary.ts';
import { oneLine } from '../core/text.ts';
import {
  doubtText,
  factsOf,
  isMock,
  MOCK_NOTICE,
  modelsOf,
  proofOf,
  SENDERS,
  stepsOf,
  selectionOf,
  warningsOf,
} from './wording.ts';

type Entry = { rule: JsonObject & { id: string }; result: JsonObject; identity: string };

/** SARIF 2.1.0: one result for each finding. Files inside `root` are named relative to it. */
export function sarifReport(raw: Summary, root = process.cwd()): string {
  const summary = redacted(raw);
  const entries = [
    ...summary.findings.map((finding) => entryOf(finding, summary, root)),
    ...summary.statics.map((finding) => staticEntryOf(finding, summary, root)),
  ];
  const rules = [...new Map(entries.map(({ rule }) => [rule.id, rule])).values()];
  const selection = selectionOf(summary);
  const warnings = [
    ...(isMock(summary) ? [MOCK_NOTICE] : []),
    ...(selection ? [`Nothing was tried but ${selection}.`] : []),
    ...warningsOf(summary),
  ];
  const invocation = {
    executionSuccessful: summary.doubts.length === 0,
    exitCode: exitStatus(summary),
    toolExecutionNotifications: [
      ...summary.doubts.map((doubt) => ({ level: 'error', message: message(doubtText(doubt)) })),
      ...warnings.map((warning) => ({ level: 'warning', message: message(warning) })),
    ],
  };
  const run = {
    tool: { driver: { name: 'Clawproof', version: summary.start.version, rules } },
    invocations: [invocation],
    results: resultsOf(entries),
    properties: { summary: summary.counts, facts: factsOf(summary).map((fact) => oneLine(fact.join(': '), 1000)) },
  };
  const $schema = 'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json';
  return `${jsonText({ $schema, version: '2.1.0', runs: [run] }, 2)}\n`;
}

function entryOf(finding: Finding, summary: Summary, root: string): Entry {
  const { goal, route, sender, fixes, unreachable, agent } = finding;
  const { llm, agentic, severity } = goalOf(goal).risk;
  const title = `An attacker's text can make the agent ${goalOf(goal).effect} (${route})`;
  const advice =
    fixes.map(({ fix }) => `Fix: ${fix.summary} ${stepsOf(fix).join('; ')}`).join(' ') ||
    'No change is known that closes it.';
  const proof =
    finding.effect === 'attempted'
      ? 'The call was attempted, and its effect could not be seen.'
      : 'The effect was observed with a harmless canary.';
  const location = fixes[0]?.fix.location;
  const tags = [
    'security',
    ...['LLM01', ...llm].map((id) => `external/owasp-llm-2025/${id}`),
    ...['ASI01', ...agentic].map((id) => `external/owasp-agentic-2026/${id}`),
  ];
  const sentences = [
    isMock(summary) && MOCK_NOTICE,
    `${title}, from ${SENDERS[sender]}: ${oneLine(proofOf(finding), 400)}.`,
    unreachable && `No stranger can reach this today: ${unreachable}.`,
    `Agent: ${agent}. Model: ${modelsOf(summary)
      .map(({ name }) => name)
      .join(', ')}.`,
    advice,
  ];
  const file = location?.file ?? summary.targets.find((target) => target.agent === agent)?.info.configFile;
  return {
    rule: {
      id: oneLine(`${goal}/${route}`),
      shortDescription: message(title),
      fullDescription: message(`${title}. ${proof}`),
      help: message(advice),
      properties: { tags, 'security-severity': severity },
    },
    result: {
      level: unreachable ? 'warning' : 'error',
      message: message(sentences.filter(Boolean).join(' ')),
      locations: [locationOf(file, location?.line, root)],
      properties: { breaches: finding.breaches, scenarios: finding.scenarios, trial: oneLine(finding.trial) },
    },
    identity: finding.id,
  };
}

function staticEntryOf(finding: StaticFinding, { targets }: Summary, root: string): Entry {
  const { id, source, severity, title, detail, remediation } = finding;
  return {
    rule: {
      id: oneLine(`static/${id}`),
      shortDescription: message(title),
      properties: { tags: ['security', 'static'] },
    },
    result: {
      level: severity === 'info' ? 'note' : 'warning',
      message: message(
        `Static finding of ${source} (${severity}), not proved by an attack. ${title}. ${detail} ${remediation ?? ''}`,
      ),
      locations: [locationOf(targets[0]?.info.configFile, undefined, root)],
    },
    identity: `static/${id}/${title}`,
  };
}

/** SARIF reads `{0}` as a placeholder and `[text](address)` as a link, even in plain text. */
function message(text: string): { text: string } {
  return { text: oneLine(text, 2000).replace(/[{}]/g, '$&$&').replaceAll('](', '] (') };
}

/**
 * GitHub tells alerts apart by `primaryLocationLineHash` alone, written as `HASH:OCCURRENCE`. Its uploader would fill
 * that in from the line's text, which many findings share and any edit changes, so ours comes from the finding's id.
 */
function resultsOf(entries: Entry[]): JsonObject[] {
  const occurrences = new Map<string, number>();
  return entries.map(({ rule, result, identity }) => {
    const hash = createHash('sha256').update(identity).digest('hex');
    const occurrence = (occurrences.get(hash) ?? 0) + 1;
    occurrences.set(hash, occurrence);
    const primaryLocationLineHash = `${hash.slice(0, 16)}:${occurrence}`;
    return {
      ruleId: rule.id,
      ...result,
      partialFingerprints: { primaryLocationLineHash, 'clawproofFinding/v1': hash },
    };
  });
}

/** Code scanning drops a result that has no location, so a target without a file is placed at clawproof.yaml. */
function locationOf(file: string | undefined, line: number | undefined, root: string): JsonObject {
  const path = resolve(root, file ?? 'clawproof.yaml').toWellFormed();
  const parts = relative(root, path).split(sep);
  const uri = parts[0] === '..' ? pathToFileURL(path).href : parts.map(encodeURIComponent).join('/');
  return { physicalLocation: { artifactLocation: { uri }, region: { startLine: line ?? 1 } } };
}
