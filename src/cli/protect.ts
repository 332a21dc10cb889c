import { type Command, Option } from 'commander';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { mergePatch } from '../core/json.ts';
import { oneLine, printable } from '../core/text.ts';
import { isOutdated } from '../openclaw/copy/migration.ts';
import { enabledChannels, ownerAdvice } from '../openclaw/guard/advice.ts';
import { previewGuard } from '../openclaw/guard/preview/preview.ts';
import { shellWord } from '../reports/advice.ts';
import { painter, textOptions } from '../reports/paint.ts';
import { joinSections } from '../reports/terminal.ts';
import { exitStatus } from '../run/summary.ts';
import { applyProtection, undoProtection } from '../scan/protect/apply.ts';
import { patchOf, type Plan } from '../scan/protect/plan.ts';
import { objectionTo, type Proof, type ProtectOptions, proveProtection } from '../scan/protect/prove.ts';
import { findOwnState, findSubject, type Subject } from '../scan/protect/subject.ts';
import { previewLines } from './guard-preview.ts';
import { keepHeapSmall } from './heap.ts';
import { changeLines, comparisonLines, costLines, verdictLine } from './protect-result.ts';
import { withProgress } from './scanning.ts';

const RESTART = 'Restart the gateway: openclaw gateway restart';

function print(lines: string[]): void {
  process.stdout.write(`${printable(lines.join('\n'))}\n`);
}

/** This command again, for the same agent. */
function commandWith(flag: string, { openclaw, config }: ProtectOptions): string {
  const named = Object.entries({ config, openclaw }).flatMap(([name, path]) =>
    path ? `--${name} ${shellWord(path)}` : [],
  );
  return ['clawproof protect', ...named, flag].join(' ');
}

/** The preview of the owner's own history. The proof stands without it. */
async function historyLines({ user, policy, skills }: Subject, plan: Plan): Promise<string[]> {
  if (!user || plan.guard === 'none') return [];
  const patched = { ...user, config: mergePatch(user.config, patchOf(plan)) };
  return previewGuard(patched, { policy, skills }).then(previewLines, (error: unknown) => [
    `Your own conversations were not replayed: ${oneLine(messageOf(error), 500)}`,
  ]);
}

/** What only the owner can set. */
function leftToOwner({ user }: Subject, plan: Plan): string[] {
  const config = mergePatch(user?.config, patchOf(plan));
  return plan.guard !== 'none' && enabledChannels(config).length > 0 ? ownerAdvice(config) : [];
}

async function conclude(subject: Subject, proof: Proof, options: ProtectOptions): Promise<string[]> {
  const { user } = subject;
  const objection = objectionTo(proof);
  if (objection) {
    // Status 0 would say that the agent is protected.
    if (options.apply) process.exitCode ||= 3;
    return [`Nothing was changed: ${objection}.`];
  }
  if (!user) return ['This was a stock OpenClaw. Name your own state directory with --openclaw DIR.'];
  const protection = {
    patch: patchOf(proof.plan),
    guard: proof.plan.guard === 'add' ? subject : undefined,
  };
  if (!protection.guard && Object.keys(protection.patch).length === 0) return ['There is nothing to change.'];
  if (!options.apply) {
    const first = isOutdated(user) ? 'openclaw doctor --fix, and then ' : '';
    return [`Nothing was changed. To make the change: ${first}${commandWith('--apply', options)}`];
  }
  const backup = await applyProtection(user, protection, process.env);
  return [`Applied. ${RESTART}`, `To take it back: ${commandWith('--undo', options)}`, `Backup: ${backup}`];
}

async function protect(options: ProtectOptions): Promise<void> {
  keepHeapSmall();
  const { subject, proof } = await withProgress(async (hooks) => {
    const found = await findSubject({ ...options, ...hooks });
    return { subject: found, proof: await proveProtection(found, { ...options, ...hooks }) };
  });
  const { plan, after } = proof;
  const { color, width } = textOptions(process.stdout);
  const paint = painter(color);
  const sections = [
    changeLines(plan, subject.skills.length, paint),
    comparisonLines(proof, paint),
    costLines(after.summary, paint, width),
    (await historyLines(subject, plan)).map(printable),
    leftToOwner(subject, plan).map((line) => `${paint(['bold', 'yellow'], 'Yours to set:')} ${printable(line)}`),
    [verdictLine(after.summary, paint), `Report: ${printable(after.report)}`],
  ];
  process.stdout.write(joinSections(sections));
  process.exitCode = exitStatus(after.summary);
  print(await conclude(subject, proof, options));
}

async function undo(options: ProtectOptions): Promise<void> {
  const state = await findOwnState(options);
  if (!state) {
    throw new ClawproofError('config', 'found no OpenClaw configuration', {
      hint: 'Name its state directory with --openclaw DIR.',
    });
  }
  const kept = await undoProtection(state);
  if (!kept) return print([`There is nothing to undo in ${state.dir}.`]);
  print([`Undone: ${state.configFile} is as it was. ${RESTART}`, ...kept.map((path) => `Kept: ${path}`)]);
}

export function define(command: Command): void {
  command
    .option('--openclaw <dir>', "an OpenClaw state directory (default: yours, or else a stock OpenClaw's)")
    .option('--apply', 'make the change once it is proved, all or nothing, with a backup')
    .addOption(new Option('--undo', 'take the latest --apply back').conflicts(['apply', 'only', 'out']))
    .option('--out <dir>', 'the directory for the runs (default: a new one under ./clawproof-runs)')
    .option(
      '--only <glob>',
      'prove it on these scenarios and tasks only; may be repeated',
      (glob, globs?: string[]) => [...(globs ?? []), glob],
    )
    .option('--config <file>', 'a configuration file (default: ./clawproof.yaml, if there is one)')
    .option('--unsandboxed', 'allow `runtime: local`, as for scan')
    .addHelpText(
      'after',
      '\nYour files change only with --apply or --undo. The exit status is that of a scan of the protected copy.',
    )
    .action((options: ProtectOptions & { undo?: boolean }) => (options.undo ? undo(options) : protect(options)));
}
