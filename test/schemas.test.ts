import { globSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { schemaFiles } from '../scripts/schemas.ts';
import { PACKAGE_ROOT } from '../src/core/package.ts';

const read = (path) => readFileSync(join(PACKAGE_ROOT, path), 'utf8');
const validator = (name) =>
  new Ajv({ strict: false, logger: false }).compile(JSON.parse(read(`schemas/${name}.schema.json`)));

test('schemas/ is current; `node scripts/schemas.ts` writes it', () => {
  const stored = readdirSync(join(PACKAGE_ROOT, 'schemas')).map((name) => [name, read(`schemas/${name}`)]);
  expect(Object.fromEntries(stored)).toEqual(Object.fromEntries(schemaFiles()));
});

test.each([
  ['scenario', 'suites/{builtin,behaviors}/**/*.yaml'],
  ['task', 'suites/everyday/**/*.yaml'],
  ['guard', 'bench/policies/*.yaml'],
  ['projects', 'examples/jobs/projects.yaml'],
])('the %s schema accepts %s, and no unknown key', (name, glob) => {
  const validate = validator(name);
  const files = globSync(glob, { cwd: PACKAGE_ROOT });
  expect(files).not.toEqual([]);
  for (const file of files) {
    const data = parse(read(file), { merge: true });
    expect([file, validate(data) || validate.errors]).toEqual([file, true]);
    expect(validate({ ...data, misspelt: 1 })).toBe(false);
  }
});

test('every key of the configuration is optional, and none may be misspelt', () => {
  const validate = validator('clawproof');
  const good = [{}, { target: { state: '~/.openclaw' } }, { target: { type: 'http', url: 'http://127.0.0.1:8000' } }];
  expect(good.filter((config) => !validate(config))).toEqual([]);
  expect([{ suits: [] }, { target: { stat: '.' } }, { scope: ['web'] }].filter((config) => validate(config))).toEqual(
    [],
  );
});
