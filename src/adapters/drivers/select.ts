import type { AcpSettings } from '../acp/settings.ts';
import { acpDriver } from './acp/driver.ts';
import { locateProgram } from './acp/program.ts';
import type { Driver } from './driver.ts';
import { opencodeDriver } from './opencode/driver.ts';

/** The driver for the program that an ACP target names. */
export function driverForAcp(settings: AcpSettings): Driver {
  const program = locateProgram(settings);
  return (program.isOpencode ? opencodeDriver : acpDriver)(settings, program);
}
