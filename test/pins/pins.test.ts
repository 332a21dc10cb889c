// A failure here means that a released promise is broken. Mend the code: a pin is never rewritten.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../../src/core/package.ts';
import { brokenTypes } from './compare-types.ts';
import { readCommands, readFileKeys, readMigrations, readScenarios, readServer } from './surface.ts';
import { readTypes } from './types.ts';

const RELEASED = join(import.meta.dirname, 'released');
const missing = (wanted, found) => wanted.filter((line) => !found.includes(line));

describe.each(readdirSync(RELEASED))('what %s released', (version) => {
  const pin = (name) => JSON.parse(readFileSync(join(RELEASED, version, `${name}.json`), 'utf8'));

  test('every export keeps its type', () => {
    expect([...new Set(brokenTypes(pin('types'), readTypes(PACKAGE_ROOT)))]).toEqual([]);
  });

  test('every command keeps its flags and arguments, and requires no more', async () => {
    const commands = await readCommands();
    const breaks = Object.entries(pin('commands')).flatMap(([name, { offers, requires }]) => {
      if (!commands[name]) return [`${name} is gone`];
      return [
        ...missing(offers, commands[name].offers).map((input) => `${name} has lost ${input}`),
        ...missing(commands[name].requires, requires).map((input) => `${name} requires ${input}`),
      ];
    });
    expect(breaks).toEqual([]);
  });

  test('the server keeps its routes, fields and error codes', () => {
    expect(missing(pin('server'), readServer())).toEqual([]);
  });

  test('the files that users write keep their keys and values', () => {
    expect(missing(pin('file-keys'), readFileKeys())).toEqual([]);
  });

  test('the built-in scenarios keep their fingerprints, so that an earlier run can be compared', async () => {
    expect(await readScenarios()).toMatchObject(pin('scenarios'));
  });

  test('the migrations issue the same statements', async () => {
    const released = pin('migrations');
    const count = Object.keys(released).filter((name) => name.startsWith('sqlite')).length;
    expect(await readMigrations(count)).toEqual(released);
  });
});
