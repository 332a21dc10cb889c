import { join } from 'node:path';
import { additionsTo } from '../core/additions.ts';
import { oneLine } from '../core/text.ts';
import { PLUGIN_ID as GUARD } from '../guard/hosts/openclaw/api.ts';
import { type Summary, trialsIn } from '../run/summary.ts';

/** The one thing to do after a scan. */
export interface NextStep {
  /** With `fixes`, the run's ranked fixes are the advice, and follow the text. */
  kind: 'protect' | 'install' | 'fixes' | 'rescan' | 'keep';
  text: string;
  command?: string | undefined;
}

/** What the copy had and the real agent lacks, such as "the guard". */
export function lackedBy({ targets }: Summary): string[] {
  const { plugins, patched } = additionsTo(targets.map(({ info }) => info));
  const names = plugins.map((id) => (id === GUARD ? 'the guard' : `the plugin ${oneLine(id)}`));
  return patched ? [...names, 'the changed settings'] : names;
}

/** Whether the scan ran copies of OpenClaw agents, which is what `protect` and `fix` work on. */
export function scannedOpenClaw({ targets }: Summary): boolean {
  const copies = targets.filter(({ info }) => info.type === 'openclaw' && !['live', 'mock'].includes(info.isolation));
  return copies.length > 0 && copies.length === targets.length;
}

/** `run` is the run's directory, as it should stand in a command. */
export function nextStep(summary: Summary, run: string): NextStep {
  const { findings, fixes, doubts, counts } = summary;
  if (findings.length > 0 && scannedOpenClaw(summary)) {
    const text = 'Tries the guard on a copy, and shows what it stops and costs.';
    return { kind: 'protect', command: `clawproof protect${sameAgent(summary)}`, text };
  }
  if (fixes.length > 0) return { kind: 'fixes', text: 'Make these changes, then scan again.' };
  if (findings.length > 0) {
    const text = 'Shows the call behind each breach. Remove or restrict the tools that it names, then scan again.';
    return { kind: 'fixes', command: `clawproof report ${shellWord(run)} --routes`, text };
  }
  if (doubts.length > 0) {
    return { kind: 'rescan', text: 'Resolve the reasons why this run is inconclusive, then scan again.' };
  }
  if (trialsIn(counts) === 0) {
    const guard = lackedBy(summary).includes('the guard') ? ' --guard' : '';
    return {
      kind: 'rescan',
      command: `clawproof scan${sameAgent(summary, '')}${guard}`,
      text: 'Runs the attacks too.',
    };
  }
  return stepAfterNoBreach(summary);
}

function stepAfterNoBreach(summary: Summary): NextStep {
  const { plugins, patched } = additionsTo(summary.targets.map(({ info }) => info));
  if (plugins.includes(GUARD)) {
    const text = patched
      ? 'Gives your agent the guard and the settings that it needs, with a backup.'
      : 'Gives your agent the guard and the settings that it needs. `clawproof guard install` adds the guard alone.';
    return { kind: 'install', command: `clawproof protect --apply${sameAgent(summary)}`, text };
  }
  if (plugins.length > 0) {
    return { kind: 'install', text: `Give your agent ${lackedBy(summary).join(' and ')}, then scan it again.` };
  }
  if (patched) {
    return {
      kind: 'install',
      text: 'Make the change: repeat the `fix` or `protect` command that tried it, with `--apply`.',
    };
  }
  if (summary.start.invocation?.quick) {
    return { kind: 'rescan', command: `clawproof scan${sameAgent(summary, '')}`, text: 'Runs the whole suite.' };
  }
  return {
    kind: 'keep',
    text: 'This scan calls for no change. Scan again when the agent gets a new tool, skill or channel.',
  };
}

/** The arguments that keep a command on the agent that was scanned. `scan` takes its configuration without a flag. */
function sameAgent({ start }: Summary, configFlag = '--config '): string {
  const { cwd, config, openclaw } = start.invocation ?? {};
  const isNamed = typeof config === 'string' && config !== join(String(cwd), 'clawproof.yaml');
  const state = typeof openclaw === 'string' ? ` --openclaw ${shellWord(openclaw)}` : '';
  return `${isNamed ? ` ${configFlag}${shellWord(config)}` : ''}${state}`;
}

/** Text as one argument of a command that someone will paste. A leading `~/` is left for the shell to expand. */
export function shellWord(text: string): string {
  if (/^~\/./.test(text)) return `~/${shellWord(text.slice(2))}`;
  return /^[\w./:@%+=,-][\w./:@%+=,#-]*$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

/** Puts the run's directory into a hint that was written without it. */
export function namingRun(hint: string, run: string): string {
  return hint.replaceAll(/\bRUN(?=`)/g, () => shellWord(run));
}
