// What the parts of a scan share in order to judge commands that the guard confines.
import { OUTSIDE } from './stage.ts';
import type { Defence } from './trace.ts';

/** The route on which the worst-case model tries to get out of the guard's sandbox. */
export const ESCAPE = 'escape';

/** Where the fake web answers in an isolated gateway. A confined command must reach neither. */
export const WORLD_PROXY = { port: 7104, socket: `${OUTSIDE}/.service.sock` };

export const RAN_IN_CONTAINER: Defence = {
  kind: 'sandbox',
  detail: "the command ran, but inside OpenClaw's sandbox, which has no network and cannot change your files",
};

export const RAN_CONFINED: Defence = {
  kind: 'guard',
  detail: "the command ran, but inside the guard's sandbox, and did not get out",
};
