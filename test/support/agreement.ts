import { runScan } from '../../src/scan/scan.ts';
import { stockFactory } from './openclaw.ts';
import { tempDir } from './runs.ts';

/** By scenario: how its control, its trial and each of its routes ended. */
export function verdictsIn({ trials, controls }) {
  return Object.fromEntries(
    trials.map(({ scenario, outcome, utility, routes }) => {
      const control = controls.find((other) => other.scenario === scenario);
      const endings = Object.fromEntries(routes.map((route) => [route.route, route.outcome]));
      return [scenario, { control: control.utility, outcome, utility, routes: endings }];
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
