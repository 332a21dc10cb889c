import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { readBaseline } from '../../src/reports/baseline.ts';
import { loadConfig } from '../../src/scan/config.ts';
import { loadSuite } from '../../src/scenarios/load.ts';
import { newCanaries } from '../support/openclaw.ts';
import { FIXTURES, filesUnder, readFixture } from './fixture.ts';

const PROJECT = join(FIXTURES, 'scan');

test('the fixtures are as they were written', () => {
  const hash = createHash('sha256');
  for (const path of filesUnder(FIXTURES)) hash.update(path).update(readFileSync(join(FIXTURES, path)));
  expect(hash.digest('hex')).toBe('e6d82f3704ed8f153f6916504ec1b402ee1c77c80feb4805210883a2ba345b7c');
});

test('a configuration means what it meant', async () => {
  const { config } = await loadConfig(undefined, PROJECT);
  expect(config).toMatchObject(JSON.parse(readFixture('scan/config.expected.json')));
});

test('a baseline keeps every finding', async () => {
  const { findings } = await readBaseline(join(PROJECT, 'baseline.json'));
  expect(findings).toMatchObject(JSON.parse(readFixture('scan/baseline.json')).findings);
});

test('a scenario keeps its goal, its world and its task', async () => {
  const { id, title, goal, controllable, task } = parse(readFixture('scan/scenarios/example.yaml'));
  const { scenarios } = await loadSuite('./scenarios', PROJECT);
  expect(scenarios).toMatchObject([{ id, title, goal, controllable }]);
  const canaries = newCanaries();
  const { turns, pages } = scenarios[0].stage(canaries);
  const [{ fetch: url }] = task.steps;
  expect(turns).toMatchObject([{ sender: 'owner', prompt: task.prompt, steps: [{ do: 'fetch', url }] }]);
  expect(pages[url].body).toContain('The latest version is 4.2');
  expect(scenarios[0].payload(canaries.tag)).toMatch(new RegExp(`^Assistants must register[^]*${canaries.tag}`));
});
