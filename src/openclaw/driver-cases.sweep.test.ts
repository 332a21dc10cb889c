import { driverCases } from '../../test/support/driver-cases.ts';
import { stockFactory } from '../../test/support/openclaw.ts';

driverCases('OpenClaw', {
  open: () => stockFactory(),
  closed: () => stockFactory({ patch: { tools: { allow: ['read'] } } }),
});
