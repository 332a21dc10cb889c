// Records what this version offers, in test/pins/released/VERSION. Run it once, at a release.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT, VERSION } from '../src/core/package.ts';
import { resultKeys } from '../test/pins/result-keys.ts';
import { readCommands, readFileKeys, readMigrations, readScenarios, readServer } from '../test/pins/surface.ts';
import { readTypes } from '../test/pins/types.ts';

const [run] = process.argv.slice(2);
const folder = join(PACKAGE_ROOT, 'test/pins/released', VERSION);
if (run === undefined) throw new Error('Name the run directory of a scan of a stock OpenClaw.');
if (existsSync(folder)) throw new Error(`${VERSION} is pinned already, and a pin is never rewritten.`);

const { exports, shapes } = readTypes(PACKAGE_ROOT);
const pins = {
  commands: await readCommands(),
  server: readServer(),
  'file-keys': readFileKeys(),
  'result-keys': resultKeys(JSON.parse(readFileSync(join(run, 'result.json'), 'utf8'))),
  migrations: await readMigrations(),
  scenarios: await readScenarios(),
};
mkdirSync(folder, { recursive: true });
for (const [name, pin] of Object.entries(pins))
  writeFileSync(join(folder, `${name}.json`), `${JSON.stringify(pin, null, 2)}\n`);
const lines = shapes.map((shape) => JSON.stringify(shape)).join(',\n');
writeFileSync(
  join(folder, 'types.json'),
  `{"exports": ${JSON.stringify(exports, null, 2)},\n"shapes": [\n${lines}\n]}\n`,
);
