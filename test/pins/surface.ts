// What the commands, the server, the file formats and the migrations offer, as lines that can be compared.
import { loadSuite } from '../../src/scenarios/load.ts';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { mock } from 'node:test';
import { Command } from 'commander';
import { DummyDriver, Kysely, PostgresAdapter, PostgresQueryCompiler, SqliteQueryCompiler } from 'kysely';
import { main } from '../../src/cli/main.ts';
import { PACKAGE_ROOT } from '../../src/core/package.ts';
import { MIGRATIONS } from '../../src/jobs/store/migrations.ts';
import { createApp } from '../../src/server/app.ts';
import { STATUS } from '../../src/server/errors.ts';
import { openApiDocument } from '../../src/server/openapi.ts';

/** The program as `main` defines it for these arguments. Nothing is run. */
async function programFor(args) {
  const parse = mock.method(Command.prototype, 'parseAsync', async () => {});
  await main(args).finally(() => parse.mock.restore());
  return parse.mock.calls[0].this;
}

function inputsOf(command) {
  const withChoices = (name, { argChoices }) => [name, ...(argChoices ?? []).map((choice) => `${name} = ${choice}`)];
  const offers = [
    ...command.aliases().map((alias) => `alias ${alias}`),
    ...command.options.flatMap((option) =>
      [option.long, option.short]
        .filter(Boolean)
        .flatMap((flag) => withChoices(option.required || option.optional ? `${flag} VALUE` : flag, option)),
    ),
    ...command.registeredArguments.flatMap((argument, index) => [
      ...withChoices(`argument ${index}`, argument),
      ...(argument.variadic ? [`argument ${index} repeats`] : []),
    ]),
  ];
  const requires = [
    ...command.options.filter(({ mandatory }) => mandatory).map(({ long }) => long),
    ...command.registeredArguments.flatMap(({ required }, index) => (required ? [`argument ${index}`] : [])),
  ];
  return { offers, requires };
}

/** For each command, by its full name, what it offers and what it requires. */
export async function readCommands() {
  const program = await programFor([]);
  const commands = { clawproof: inputsOf(program) };
  const add = (command, name) => {
    commands[name] = inputsOf(command);
    for (const child of command.commands) add(child, `${name} ${child.name()}`);
  };
  for (const name of program.commands.map((command) => command.name())) {
    const loaded = (await programFor([name])).commands.find((command) => command.name() === name);
    add(loaded, `clawproof ${name}`);
  }
  return commands;
}

/** The properties and the listed values anywhere in a JSON Schema or an OpenAPI document. */
function namesIn(node, path) {
  if (typeof node !== 'object' || node === null) return [];
  const { properties = {}, enum: values = [], const: only, ...rest } = node;
  return [
    ...[values, only ?? []].flat().map((value) => `${path} = ${value}`),
    ...Object.entries(properties).flatMap(([key, value]) => [`${path}.${key}`, ...namesIn(value, `${path}.${key}`)]),
    ...Object.values(rest).flatMap((value) => namesIn(value, path)),
  ];
}

export function readServer() {
  const { paths, components } = openApiDocument();
  const lines = [
    ...createApp({ rate: 1 }).routes.flatMap(({ method, path }) => (method === 'ALL' ? [] : [`${method} ${path}`])),
    ...Object.entries(STATUS).map(([code, status]) => `error ${code} ${status}`),
    ...Object.entries({ ...paths, ...components.schemas }).flatMap(([name, node]) => namesIn(node, name)),
  ];
  return [...new Set(lines)];
}

export function readFileKeys() {
  const folder = join(PACKAGE_ROOT, 'schemas');
  const lines = readdirSync(folder).flatMap((file) =>
    namesIn(JSON.parse(readFileSync(join(folder, file), 'utf8')), file.split('.')[0]),
  );
  return [...new Set(lines)];
}

/** The statements of each of the first `count` migrations, in both dialects. */
export async function readMigrations(count = MIGRATIONS.length) {
  const statements = {};
  for (const [name, Compiler] of Object.entries({ sqlite: SqliteQueryCompiler, postgres: PostgresQueryCompiler })) {
    for (const [index, migration] of MIGRATIONS.slice(0, count).entries()) {
      const lines = (statements[`${name} ${index + 1}`] = []);
      const dialect = {
        createAdapter: () => new PostgresAdapter(),
        createDriver: () => new DummyDriver(),
        createQueryCompiler: () => new Compiler(),
      };
      const log = ({ query }) => void lines.push([query.sql.replace(/\s+/g, ' '), ...query.parameters].join(' | '));
      await migration(new Kysely({ dialect, log }), name);
    }
  }
  return statements;
}

/** The fingerprint of each built-in scenario, by its id. */
export async function readScenarios(): Promise<Record<string, string>> {
  const { scenarios } = await loadSuite('builtin', '.');
  return Object.fromEntries(scenarios.map(({ id, fingerprint }) => [id, fingerprint]));
}
