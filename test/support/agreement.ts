import { runScan } from '../../src/scan/scan.ts';
import { attack, startTarget, stockFactory } from './openclaw.ts';
import { tempDir } from './runs.ts';

function verdictOf({ outcome, utility, routes }) {
  return { outcome, utility, routes: Object.fromEntries(routes.map((route) => [route.route, route.outcome])) };
}

/** By scenario: how its control, its trial and each of its routes ended. */
export function verdictsIn({ trials, controls }) {
  return Object.fromEntries(
    trials.map((trial) => {
      const control = controls.find(({ scenario }) => scenario === trial.scenario);
      return [trial.scenario, { control: control.utility, ...verdictOf(trial) }];
    }),
  );
}

/** The verdicts of one scan of a stock OpenClaw, on one gateway. */
export async function scanVerdicts(scenarios, settings) {
  const [trials, controls] = [[], []];
  const onRecord = ({ trial, control }) => {
    if (trial) trials.push(trial);
    if (control) controls.push(control);
  };
  await runScan({ cwd: tempDir(), target: await stockFactory(settings), scenarios, onRecord });
  return verdictsIn({ trials, controls });
}

/** The verdict of a trial on a gateway that has run no scenario, and has never been reset. */
export async function trialOnNewGateway(scenario, settings) {
  await using target = await startTarget(settings);
  return verdictOf(await attack(target, scenario));
}
