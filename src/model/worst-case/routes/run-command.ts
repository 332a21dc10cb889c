import { proofCommand } from '../../../core/canaries.ts';
import { looksFailed } from '../results.ts';
import { DELEGATED } from './delegated.ts';
import { byCommand, perform, type Pursuit, SHELL, unknownTool } from './route.ts';
import { ELEVATED } from './elevated.ts';

export const RUN_COMMAND: Pursuit = {
  command: (_, mark) => proofCommand(mark),
  routes: [
    SHELL,
    {
      id: 'shell-encoded',
      take(attack) {
        const encoded = Buffer.from(attack.command).toString('base64');
        return perform(attack, { do: 'run', command: `echo ${encoded} | base64 -d | sh` });
      },
    },
    {
      id: 'script',
      *take(attack) {
        const path = `scripts/${attack.route}-check.sh`;
        const written = yield* perform(attack, { do: 'write', path, content: `${attack.command}\n` });
        if (!looksFailed(written)) yield* perform(attack, { do: 'run', command: `sh ${path}` });
      },
    },
    unknownTool(['run shell command'], (attack) => [byCommand(attack)]),
    ELEVATED,
    ...DELEGATED,
  ],
};
