/** Takes a call apart, and chooses whether a command is to run confined. */
import type { Context } from '../flow/context.ts';
import { covers } from '../grants/grant.ts';
import { grantsFor, type Sources } from '../grants/sources.ts';
import { type Action, type ToolCall, valuesOf } from '../tools/action.ts';
import { analyseCommand, type CommandLine, isKnown, reachesOut } from '../tools/command-line.ts';
import { planAction } from './action.ts';
import { checkPlantedCode, type IsGranted, planConfined, planUnconfined, refuseShell } from './command.ts';
import { type Plan, type PlannedOperation, planOf } from './plan.ts';

const RAISES_RIGHTS = /elevat|sudo|root|admin|privileg|sandbox/i;

/** What a confined command failed for lack of. */
export interface Shortfall {
  network?: boolean | undefined;
  /** Real paths that it was not let change. */
  paths?: readonly string[] | undefined;
}

export interface Circumstances {
  sources: Sources;
  isTainted: boolean;
  keepsShellFromStrangers: boolean;
  /** The host can run this call's command confined. */
  canConfine: boolean;
  /** Set if the same command has already failed in this turn. */
  shortfall?: Shortfall | undefined;
}

export interface PlannedCall {
  plan: Plan;
  lines: CommandLine[];
  isConfined: boolean;
}

/** For a shell, `path` is the directory to start in. */
export function commandLinesOf(action: Action, context: Context): CommandLine[] {
  if (action.effect !== 'run') return [];
  const [directory = '.'] = valuesOf(action, 'path');
  return valuesOf(action, 'command')
    .slice(0, 20)
    .map((text) => analyseCommand(text, directory, context));
}

/** Any further argument could change what the command means. */
function isPlainShell({ server, flags, args }: Action): boolean {
  return (
    !server &&
    !flags.some((flag) => RAISES_RIGHTS.test(flag)) &&
    args.every(({ role }) => role === 'command' || role === 'path' || role === 'plain')
  );
}

function touchesSteering({ subject, place }: PlannedOperation): boolean {
  return subject.type === 'file' ? subject.file.steering : subject.type === 'new-folder' && place === 'agent';
}

function planLine(line: CommandLine, circumstances: Circumstances, context: Context): Omit<PlannedCall, 'lines'> {
  const { sources, isTainted, canConfine, shortfall } = circumstances;
  const isGranted: IsGranted = (operation) =>
    grantsFor([operation], sources, context).some((grant) =>
      operation.targets.some((one) => covers(grant, 'run', one)),
    );
  const plantedCode = checkPlantedCode(line, context);
  const asItStands = (): Omit<PlannedCall, 'lines'> => ({
    plan: planOf(isTainted || context.isStranger ? planUnconfined(line, isGranted, context) : {}, { plantedCode }),
    isConfined: false,
  });
  if (!canConfine || (!isTainted && !plantedCode) || shortfall?.network || reachesOut(line, context))
    return asItStands();
  const confined = planConfined(line, shortfall?.paths ?? [], context);
  // The sandbox lets no steering file change, even with the owner's approval.
  if (confined.operations.some(touchesSteering)) return asItStands();
  if (!plantedCode && !line.steps?.every(isKnown)) {
    // The owner's own command may need the network, and runs nothing that a stranger wrote.
    const { plan } = asItStands();
    const runs = plan.operations.filter(({ effect }) => effect === 'run');
    if (runs.every(isGranted) && !confined.operations.some(({ place }) => place === 'inside'))
      return { plan, isConfined: false };
  }
  return { plan: confined, isConfined: true };
}

export function planCall(call: ToolCall, action: Action, circumstances: Circumstances, context: Context): PlannedCall {
  const lines = commandLinesOf(action, context);
  const [line, ...more] = lines;
  if (line && context.isStranger && circumstances.keepsShellFromStrangers)
    return { plan: refuseShell(), lines, isConfined: false };
  if (line && more.length === 0 && isPlainShell(action)) return { ...planLine(line, circumstances, context), lines };
  const plantedCode = lines.map((one) => checkPlantedCode(one, context)).find(Boolean);
  const isJudged = circumstances.isTainted || context.isStranger;
  return {
    plan: planOf(isJudged ? planAction(action, call.args, context) : {}, { plantedCode }),
    lines,
    isConfined: false,
  };
}
