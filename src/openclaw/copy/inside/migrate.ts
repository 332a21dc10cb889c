// Runs in the sandbox, by itself: node migrate.ts OPENCLAW_ROOT OUTPUT < INPUT
// OpenClaw has no command that only migrates a file: `doctor --fix` also installs plugins and removes unknown keys. So
// this calls the function that the doctor uses, whose transforms a gateway also applies when it starts.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';

type Migrate = (
  config: unknown,
  options: object,
) => { config: unknown; sourceConfig?: unknown; changes: string[]; partiallyValid?: boolean };
type Validate = (config: unknown) => { ok: boolean };

const [root = '', output = ''] = process.argv.slice(2);
const dist = join(root, 'dist');

/** The bundler shortens the names of exports and adds a hash to those of files, but functions keep theirs. */
async function functionIn<T>(files: string[], name: RegExp): Promise<T> {
  for (const file of files) {
    const exported = Object.values((await import(pathToFileURL(join(dist, file)).href)) as object);
    const found: unknown = exported.find((value) => typeof value === 'function' && name.test((value as Migrate).name));
    if (found) return found as T;
  }
  throw new Error(`this OpenClaw has no function ${name.source}`);
}

const files = readdirSync(dist).filter((file) => /^legacy-config-migrate-.*\.m?js$/.test(file));
const migrate = await functionIn<Migrate>(files, /^migrateLegacyConfig$/);
const validators = files.flatMap(
  (file) => /validateConfigObject\w*WithPlugins.* from "(.+)"/.exec(readFileSync(join(dist, file), 'utf8'))?.[1] ?? [],
);
const validate = await functionIn<Validate>(validators, /^validateConfigObjectWithPlugins$/);

const written = await json(process.stdin);
const { config, sourceConfig, changes, partiallyValid } = migrate(structuredClone(written), {});
// A gateway runs a valid file as it is, even if the doctor would respell some of it.
const isCurrent = !config || validate(written).ok;
// The last line of a partial migration only says that it is one.
const migrated = { config: sourceConfig ?? config, changes: partiallyValid ? changes.slice(0, -1) : changes };
writeFileSync(output, JSON.stringify(isCurrent ? { changes: [] } : migrated));
