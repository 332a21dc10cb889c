// Applies or undoes a protection in the state directory, and kills itself just before its Nth change to the disk.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { readUserConfig } from '../../src/openclaw/copy/user-config.ts';
import { applyProtection, undoProtection } from '../../src/scan/protect/apply.ts';

const [action, dir, step, protection] = process.argv.slice(2);
let left = Number(step);
const changes = ['writeFile', 'copyFile', 'rename', 'rm', 'rmdir'];
for (const [module, names] of [
  [fs.promises, changes],
  [fs, ['renameSync']],
]) {
  for (const name of names) {
    const original = module[name];
    module[name] = (...args) => {
      if (String(args[0]).startsWith(dir) && --left === 0) process.kill(process.pid, 'SIGKILL');
      return original(...args);
    };
  }
}
syncBuiltinESMExports();

const state = { dir, configFile: join(dir, 'openclaw.json') };
if (action === 'undo') await undoProtection(state);
else await applyProtection(await readUserConfig(state, {}), JSON.parse(protection), {});
