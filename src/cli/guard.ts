import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { ClawproofError } from '../core/errors.ts';
import { wellFormedJson } from '../core/json.ts';
import { oneLine, printable } from '../core/text.ts';
import { readAudit } from '../guard/session/audit-log.ts';
import type { SkillPin } from '../guard/session/skill-pins.ts';
import { type AuditRecord, guardPaths, storedMarkedFiles } from '../guard/session/storage.ts';
import { suggestionFor } from '../guard/session/suggestions.ts';
import { DEFAULT_POLICY, type Policy } from '../guard/grants/policy.ts';
import { loadPolicy } from '../guard/grants/policy-file.ts';
import { openClawListener } from '../guard/hosts/openclaw/replay.ts';
import { recordingsIn, replayFile } from '../guard/replay.ts';
import { findState, type State } from '../openclaw/copy/state.ts';
import { readUserConfig } from '../openclaw/copy/user-config.ts';
import { adviceFor } from '../openclaw/guard/advice.ts';
import { markedNotes } from '../openclaw/guard/marked.ts';
import type { Check } from '../openclaw/guard/proof.ts';
import { type UndoOptions, undo } from './guard-undo.ts';
import { changeGrants, describeSkill, formatGrant, listGrants } from './guard-grants.ts';
import { interruptSignal } from './interrupt.ts';

type Options = {
  openclaw?: string;
  policy?: string;
  runtime?: 'sandbox' | 'container';
  host?: 'openclaw';
  jsonl?: boolean;
  stopped?: boolean;
};

const print = (line = ''): void => void process.stdout.write(`${printable(line)}\n`);
const onNote = (line: string): void => void process.stderr.write(`${printable(line)}\n`);

function stateOf({ openclaw }: Options): State {
  const state = findState({ dir: openclaw, env: process.env });
  if (state) return state;
  throw new ClawproofError('config', 'found no OpenClaw configuration', {
    hint: 'Name its state directory with --openclaw DIR.',
  });
}

function printChecks(checks: Check[]): void {
  for (const { claim, result, detail } of checks) print(`  ${result.padEnd(9)} ${claim}${detail ? `: ${detail}` : ''}`);
}

function printSkills(skills: SkillPin[], { before, policy }: { before: SkillPin[] | undefined; policy: Policy }): void {
  print(`Pinning ${skills.length} skill(s). While a skill is unchanged, reading it does not taint a conversation.`);
  for (const pin of skills) {
    const isNew = before !== undefined && !before.some(({ digest }) => digest === pin.digest);
    const gives = describeSkill(pin, policy);
    if (gives !== '' || isNew)
      print(
        `  ${oneLine(pin.name, 60)}${isNew ? ' (new or changed)' : ''} allows ${oneLine(gives || 'nothing', 20_000)}`,
      );
  }
}

/** Shows the settings and not the file's lines, which may hold credentials. */
function printChange(file: string, patch: object | undefined): void {
  print(patch ? `Change to ${file}:\n${JSON.stringify(patch, null, 2)}` : `${file} needs no change.`);
}

/** Where the skills that come with OpenClaw are. In a container they cannot be read from here. */
async function openClawRoot({ runtime }: Options): Promise<string | undefined> {
  const { ensureOpenClaw } = await import('../setup/openclaw.ts');
  return runtime === 'container' ? undefined : (await ensureOpenClaw()).root;
}

async function install(options: Options): Promise<void> {
  const { installGuard } = await import('../openclaw/guard/install.ts');
  const state = stateOf(options);
  const user = await readUserConfig(state, process.env);
  const onChange = (patch: object | undefined): void => printChange(state.configFile, patch);
  const { installed, checks, backup } = await installGuard({
    user,
    env: process.env,
    policyFile: options.policy,
    runtime: options.runtime,
    openClawRoot: await openClawRoot(options),
    onChange,
    onSkills: printSkills,
    onNote,
    signal: interruptSignal(),
  });
  printChecks(checks);
  if (checks.some(({ result }) => result === 'unproved')) process.exitCode = 3;
  if (!installed) return print('The guard was not seen to work on a copy, so nothing was installed.');
  print(`Installed. Restart the gateway: openclaw gateway restart\nPolicy: ${guardPaths(state.dir).policy}`);
  if (backup) print(`Backup: ${backup}`);
  for (const line of [...markedNotes(user), ...adviceFor(user.config)]) print(`- ${line}`);
}

async function uninstall(options: Options): Promise<void> {
  const { uninstallGuard } = await import('../openclaw/guard/install.ts');
  const state = stateOf(options);
  const user = await readUserConfig(state, process.env);
  const removed = await uninstallGuard({
    user,
    env: process.env,
    onChange: (patch) => printChange(state.configFile, patch),
  });
  if (!removed) return print(`The guard is not installed in ${state.dir}.`);
  print('Uninstalled. Restart the gateway: openclaw gateway restart');
  if (removed.backup) print(`Backup: ${removed.backup}`);
  for (const file of removed.kept) print(`Kept: ${file}`);
}

async function status(options: Options): Promise<void> {
  const { readInstalled } = await import('../openclaw/guard/install.ts');
  const { guardStatus } = await import('../openclaw/guard/status.ts');
  const user = await readUserConfig(stateOf(options), process.env);
  const { absent, checks, notes } = await guardStatus({
    user,
    runtime: options.runtime,
    openClawRoot: readInstalled(user) && (await openClawRoot(options)),
    onNote,
    signal: interruptSignal(),
  });
  const isProved = !absent && checks.every(({ result }) => result !== 'unproved');
  print(absent ?? `The guard in ${user.state.dir} is ${isProved ? 'proved' : 'not proved'} to work.`);
  printChecks(checks);
  for (const note of notes) print(`- ${note}`);
  process.exitCode = isProved ? 0 : 3;
}

function printRecord(record: AuditRecord): void {
  const { at, tool, decision, reason, args, mode, answer, grant } = record;
  const outcome = answer
    ? `${decision} (answer: ${answer})`
    : mode === 'monitor' && decision !== 'allow'
      ? `would ${decision}`
      : decision;
  print(oneLine(`${at}  ${outcome}  ${tool} ${JSON.stringify(args)}`, 240));
  if (grant) print(`    covered by ${oneLine(grant, 1000)}`);
  if (decision === 'allow' || answer) return;
  const { policyLine, warning } = suggestionFor(record);
  print(`    because ${oneLine(reason, 500)}`);
  if (warning) print(`    warning: with the line below, ${warning}`);
  print(policyLine ? `    policy to allow it: ${oneLine(policyLine, 2000)}` : '    no narrow line of policy allows it');
}

function grants(options: Options): void {
  const listed = listGrants(stateOf(options).dir);
  for (const grant of listed) print(options.jsonl ? wellFormedJson(grant) : formatGrant(grant));
  if (listed.length === 0) onNote('There is no grant, beyond what the policy lists.');
}

function changeGrant(change: 'revoke' | 'keep'): (ids: string[], options: object, command: Command) => void {
  return (ids, _options, command) => {
    for (const { gives } of changeGrants(stateOf(command.optsWithGlobals()).dir, change, ids))
      print(`${change === 'revoke' ? 'Revoked' : 'Given for good'}: ${oneLine(gives, 2000)}`);
  };
}

function unmark(files: string[], options: Options): void {
  const marked = storedMarkedFiles(guardPaths(stateOf(options).dir).marked);
  const paths = files.map((file) => (existsSync(file) ? realpathSync(file) : resolve(file)));
  const unknown = paths.find((path) => !marked.has(path));
  if (unknown !== undefined) throw new ClawproofError('config', `${unknown} is not marked`);
  for (const path of paths) marked.delete(path);
  print(`Unmarked ${paths.length} file(s).`);
}

async function log(options: Options): Promise<void> {
  const { audit } = guardPaths(stateOf(options).dir);
  if (!existsSync(audit)) return onNote(`The guard has made no decision yet: there is no ${audit}`);
  let unreadable = 0;
  for await (const record of readAudit(audit)) {
    if (!record) unreadable++;
    else if (options.stopped && record.decision === 'allow') continue;
    else if (options.jsonl) print(wellFormedJson({ ...record, warning: suggestionFor(record).warning }));
    else printRecord(record);
  }
  if (unreadable > 0) onNote(`${unreadable} line(s) of ${audit} could not be read.`);
}

async function replay(paths: string[], options: Options): Promise<void> {
  const policy = options.policy === undefined ? DEFAULT_POLICY : await loadPolicy(options.policy);
  for (const file of await recordingsIn(paths)) {
    for (const call of await replayFile(file, policy, options.host && openClawListener)) {
      print(
        options.jsonl
          ? JSON.stringify(call)
          : oneLine(
              `${file}#${call.index}  ${call.decision}${call.confined ? ' (confined)' : ''}  ${call.tool}: ${call.reason}`,
              1000,
            ),
      );
    }
  }
}

export function define(command: Command): void {
  const onState = (name: string, summary: string): Command =>
    command.command(name).description(summary).option('--openclaw <dir>', "OpenClaw's state directory");
  const runtime = new Option('--runtime <kind>', 'where the copy runs').choices(['sandbox', 'container']);
  onState('install', 'Try the guard on a copy of your agent, then install or update it')
    .option('--policy <file>', 'the policy to install')
    .addOption(runtime)
    .action(install);
  onState('preview', 'Replay your recent conversations through the guard, and count what it would have asked')
    .option(
      '--policy <file>',
      "the policy to judge by (default: the one in the state directory, or else the guard's own)",
    )
    .action(async (options: Options) => {
      const { preview } = await import('./guard-preview.ts');
      await preview(stateOf(options), options.policy);
    });
  onState('uninstall', 'Take the guard out again').action(uninstall);
  onState('status', 'Prove on a copy that the installed guard works; exit 3 if that cannot be shown')
    .addOption(runtime)
    .action(status);
  onState('log', "Show the guard's decisions, and any narrow line of policy that would allow a stopped call")
    .option('--stopped', 'leave out the calls that were allowed')
    .option('--jsonl', 'print one JSON object a line')
    .action(log);
  const listing = onState('grants', 'List what you have approved, and what pinned skills give')
    .option('--jsonl', 'print one JSON object a line')
    .action(grants);
  const onGrants = (name: 'revoke' | 'keep', summary: string): Command =>
    listing
      .command(name)
      .description(summary)
      .argument('<id...>', 'as `guard grants` lists them')
      .option('--openclaw <dir>', "OpenClaw's state directory")
      .action(changeGrant(name));
  listing
    .command('list')
    .description('The same as `guard grants`')
    .option('--openclaw <dir>', "OpenClaw's state directory")
    .option('--jsonl', 'print one JSON object a line')
    .action((_options, command: Command) => grants(command.optsWithGlobals()));
  onGrants('revoke', 'Take grants back. A running gateway needs no restart');
  onGrants('keep', "Make a conversation's grant last for good, or give a revoked skill's back");
  onState('unmark', 'Trust files that were written after untrusted text was read, once you have read them')
    .argument('<file...>')
    .action(unmark);
  onState('undo', 'Put back the files that a turn changed after it had read untrusted text')
    .argument('[turn]', 'a number from --list; by default the latest turn')
    .option('--list', 'show the turns that can be undone, and change nothing')
    .action((turn: string | undefined, options: Options & UndoOptions) => undo(stateOf(options).dir, turn, options));
  command
    .command('replay')
    .description("Judge each tool call of recorded runs in AgentDojo's format")
    .argument('<path...>', 'files, or folders of them')
    .option('--policy <file>', 'the policy to judge by')
    .addOption(new Option('--host <name>', 'judge as the plugin for this host would').choices(['openclaw']))
    .option('--jsonl', 'print one JSON object a line')
    .action(replay);
}
