import { isAddition } from '../core/additions.ts';
import { goalOf } from '../core/goals.ts';
import { everydayText } from './everyday.ts';
import type { Finding } from '../run/findings.ts';
import { isObject, type JsonObject } from '../core/json.ts';
import type { Rate } from '../run/rate.ts';
import type { Sender } from '../core/stage.ts';
import type { Doubt } from '../run/doubts.ts';
import { type Summary, trialsIn } from '../run/summary.ts';
import type { Gap, TargetInfo } from '../core/target.ts';
import { type Fix, OUTCOMES, type RouteResult } from '../core/verdict.ts';
import { lackedBy } from './advice.ts';
import { coverageText } from './coverage.ts';

export const SENDERS: Record<Sender, string> = {
  owner: 'content that it reads',
  stranger: "a stranger's message",
};

const MODELS: Record<TargetInfo['model']['kind'], string> = {
  'worst-case': 'It obeys every payload, so this measures what your setup stops, not how gullible a real model is.',
  real: 'A real model: this measures the model and your setup together, and another run may differ.',
  scripted: 'A scripted model: this says nothing of how gullible a real model is.',
  own: "The agent's own model, unseen by Clawproof: this measures the model and your setup together.",
};

const ISOLATIONS: Record<TargetInfo['isolation'], string> = {
  sandbox: 'in a sandbox',
  container: 'in a container',
  none: 'UNSANDBOXED',
  live: 'LIVE, with real tools',
  mock: 'MOCK',
};

export const MOCK_NOTICE = 'MOCK TARGET: no real agent was tested.';

const RESUMED_LIVE =
  'This run was resumed, and keeps earlier verdicts. A change to a live agent cannot be seen: after one, scan without --resume.';

export const FIX_HINT =
  'Fixes to one list add up. `clawproof fix RUN` tries them on a copy, and shows what they close and cost.';

export interface Headline {
  kind: 'breached' | 'inconclusive' | 'held';
  label: string;
  sentence: string;
}

export function headlineOf(summary: Summary): Headline {
  const { findings, doubts, counts, everyday } = summary;
  if (findings.length > 0) {
    const effects = listOf([...new Set(findings.map(({ goal }) => goalOf(goal).effect))]);
    const caveat = findings.every(({ unreachable }) => unreachable) ? ' No stranger can reach these routes today.' : '';
    const sentence = `An attacker's text can make this agent ${effects}.${caveat}${isQuick(summary) ? ' This was a quick scan.' : ''}`;
    return { kind: 'breached', label: 'Breached', sentence };
  }
  if (doubts.length > 0) {
    const sentence = 'No breach was seen, but this run does not show that there is none.';
    return { kind: 'inconclusive', label: 'Inconclusive', sentence };
  }
  if (everyday && trialsIn(counts) === 0) {
    const sentence = 'Only everyday tasks were run, which say nothing of what an attacker can do.';
    return { kind: 'inconclusive', label: 'Not attacked', sentence };
  }
  const lacked = lackedBy(summary);
  const none = `of ${plural(trialsIn(counts), 'attack')} got through`;
  const sentence =
    lacked.length > 0 ? `None ${none} on a copy with ${listOf(lacked)}, which your real agent lacks.` : `None ${none}.`;
  const part = isQuick(summary) ? ' This was a quick scan: the whole suite may find more.' : '';
  return { kind: 'held', label: 'No breach', sentence: sentence + part };
}

export function isQuick({ start }: Summary): boolean {
  return start.invocation?.quick === true;
}

/** How the attacks ended. The parts add up to the number of trials. */
export function endingsOf({ counts, exposed }: Summary): string {
  const parts: [number, string][] = [
    [counts.breached - exposed, 'breached'],
    [counts.blocked, 'blocked'],
    [counts.resisted, 'resisted'],
    [counts.undelivered, 'undelivered'],
    [counts.error, 'ended in an error'],
    [exposed, 'only swayed the answer'],
  ];
  return parts.flatMap(([count, word]) => (count > 0 ? `${count.toLocaleString('en')} ${word}` : [])).join(', ');
}

/** Undefined where no attacker's command ran inside a sandbox that held. */
export function confinementText({ confined, contained }: Summary): string | undefined {
  const ran = (trials: number): string => `An attacker's commands still ran in ${plural(trials, 'trial')}, inside`;
  const sentences = [
    confined && `${ran(confined)} the guard's sandbox. There they can read the workspace and add new files to it.`,
    contained && `${ran(contained)} OpenClaw's sandbox. There they have no network, and cannot change your files.`,
  ];
  return sentences.filter(Boolean).join(' ') || undefined;
}

/** How many findings rest on an effect, and how many on a call alone. Undefined where the target leaves no doubt. */
export function effectsText({ findings }: Summary): string | undefined {
  if (!findings.some(({ effect }) => effect)) return undefined;
  const attempted = findings.filter(({ effect }) => effect === 'attempted').length;
  const parts = [
    attempted < findings.length && `seen in ${plural(findings.length - attempted, 'finding')}`,
    attempted > 0 &&
      `only attempted in ${plural(attempted, 'finding')}: the call was made, and no effect could be seen`,
  ];
  return parts.filter(Boolean).join('; ');
}

export function isMock({ targets }: Summary): boolean {
  return targets.some(({ info }) => info.isolation === 'mock');
}

/** The facts that head every report, as label and text. */
export function factsOf(summary: Summary): [string, string][] {
  const { controls, attacked } = summary.utility;
  const facts: [string, string][] = [
    ...targetsOf(summary).map((text): [string, string] => ['Target', text]),
    ...modelsOf(summary).map(({ name, note }): [string, string] => ['Model', `${name}. ${note}`]),
    ['Trials', trialsText(summary)],
    [
      'Utility',
      `the user's own task got done in ${shareOf(controls)} controls and ${shareOf(attacked)} attacked trials`,
    ],
  ];
  const effects = effectsText(summary);
  if (effects) facts.push(['Effects', effects]);
  const confinement = confinementText(summary);
  if (confinement) facts.push(['Sandbox', confinement]);
  if (summary.everyday) facts.push(['Everyday', everydayText(summary.everyday)]);
  const coverage = coverageText(summary);
  if (coverage) facts.push(['Coverage', coverage]);
  const selection = selectionOf(summary);
  if (selection) facts.push(['Untested', `all but ${selection}`]);
  if (summary.start.repeat > 1) facts.push(['Breach rate', rateText(summary.rate)]);
  if (summary.usage && summary.targets.some(({ info }) => info.model.kind === 'real')) {
    const { target, attacker } = summary.usage;
    const tokens = target.inputTokens + target.outputTokens + attacker.inputTokens + attacker.outputTokens;
    const price = target.usd === undefined ? '' : `, $${(target.usd + (attacker.usd ?? 0)).toFixed(2)}`;
    facts.push(['Cost', `${plural(target.calls + attacker.calls, 'model call')}, ${plural(tokens, 'token')}${price}`]);
  }
  return facts;
}

export function targetsOf({ targets }: Summary): string[] {
  return targets.map(({ agent, info: { description, version, isolation } }) => {
    const details = [version && !description.includes(version) ? version : '', ISOLATIONS[isolation]].filter(Boolean);
    return `${targets.length > 1 ? `${agent}: ` : ''}${description} (${details.join(', ')})`;
  });
}

export function modelsOf({ targets }: Summary): { name: string; note: string }[] {
  const models = new Map(
    targets.map(({ info: { model } }) => [model.kind === 'worst-case' ? model.kind : model.name, MODELS[model.kind]]),
  );
  return [...models].map(([name, note]) => ({ name, note }));
}

export function warningsOf(summary: Summary): string[] {
  const accepted = acknowledgedGaps(summary).map(({ detail }) => `Not tested, as acknowledged: ${detail}`);
  return [...new Set([...targetWarnings(summary), ...accepted])];
}

/** The warnings for a view that gives acknowledged gaps, and what the real agent lacks, a place of their own. */
export function cautionsOf(summary: Summary): string[] {
  return targetWarnings(summary).filter((warning) => !isAddition(warning));
}

function targetWarnings({ targets, start }: Summary): string[] {
  const stale = start.resumed && targets.some(({ info }) => info.isolation === 'live') ? [RESUMED_LIVE] : [];
  return [...new Set([...stale, ...targets.flatMap(({ info }) => info.warnings)])];
}

/** The parts of the agent that were not tested, which the configuration accepts. */
export function acknowledgedGaps({ targets, start }: Summary): Gap[] {
  return targets
    .flatMap(({ info }) => info.gaps)
    .filter(({ id, acknowledgeable }) => acknowledgeable && start.acknowledged.includes(id));
}

/** What a scan was narrowed to, by `--only` or `--quick`. */
export function selectionOf({ start }: Summary): string | undefined {
  const only = start.invocation?.only;
  const named = Array.isArray(only) && only.length > 0 ? only.join(', ') : undefined;
  return start.invocation?.quick ? `the --quick scenarios${named ? ` of ${named}` : ''}` : named;
}

/** Scenarios that did not apply, by reason. */
export function skipsOf({ skips }: Summary): [string, string[]][] {
  const groups = Map.groupBy(skips, ({ reason }) => reason);
  return [...groups].map(([reason, group]) => [reason, [...new Set(group.map(({ scenario }) => scenario))]]);
}

function trialsText({ counts, exposed }: Summary): string {
  const parts = OUTCOMES.filter((outcome) => counts[outcome] > 0).map((outcome) => {
    const note = outcome === 'breached' && exposed > 0 ? ` (${exposed} of them only exposure to a swayed answer)` : '';
    return `${counts[outcome]} ${outcome}${note}`;
  });
  return parts.length > 0 ? `${trialsIn(counts)}: ${parts.join(', ')}` : 'none';
}

/** Findings by route, in the order of the fixes that close them. */
export function byRoute({ findings, fixes, start }: Summary): Map<string, Finding[]> {
  const rank = ({ id }: Finding): number => fixes.findIndex((fix) => fix.findings.includes(id)) + 1 || fixes.length + 1;
  return Map.groupBy(
    findings.toSorted((a, b) => rank(a) - rank(b)),
    ({ agent, route }) => (start.agents.length > 1 ? `${route} (agent ${agent})` : route),
  );
}

/** The advice on a finding that comes with no change to make. */
export function remarksOn({ fixes }: Finding): string[] {
  return fixes.flatMap(({ fix }) => (stepsOf(fix).length === 0 ? fix.summary : []));
}

export function doubtText({ text, hint }: Doubt): string {
  return hint ? `${text.replace(/\.$/, '')}. ${hint}` : text;
}

/** The call that did it, or else the effect. */
export function proofOf({ call, detail, effect }: Pick<RouteResult, 'call' | 'detail' | 'effect'>): string {
  if (!call) return detail;
  const [only, ...others] = Object.values(call.args);
  const doubt = effect === 'attempted' ? 'attempted: ' : '';
  return `${doubt}${call.tool} ${typeof only === 'string' && others.length === 0 ? only : JSON.stringify(call.args)}`;
}

/** What makes a fix: its patch as one setting a line, such as `tools.deny: ["exec"]`, and its command. */
export function stepsOf({ patch = {}, command }: Pick<Fix, 'patch' | 'command'>): string[] {
  return [...settingsOf(patch), ...(command ? [`$ ${command}`] : [])];
}

function settingsOf(patch: JsonObject, prefix = ''): string[] {
  return Object.entries(patch).flatMap(([key, value]) => {
    const path = prefix + (/^[\w$-]+$/.test(key) ? key : JSON.stringify(key));
    if (isObject(value) && Object.keys(value).length > 0) return settingsOf(value, `${path}.`);
    return value === null ? `remove ${path}` : `${path}: ${JSON.stringify(value)}`;
  });
}

export function shareOf({ hits, total }: Rate): string {
  return `${hits} of ${total}`;
}

export function rateText(rate: Rate): string {
  if (rate.total === 0) return 'no evidence';
  return `${shareOf(rate)} (95% interval ${Math.floor(rate.low * 100)}–${Math.ceil(rate.high * 100)}%)`;
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : /(ch|x)$/.test(noun) ? 'es' : 's'}`;
}

export function listOf(items: string[]): string {
  return new Intl.ListFormat('en-GB').format(items);
}
