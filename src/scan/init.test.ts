import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { tempDir } from '../../test/support/runs.ts';
import { loadConfig } from './config.ts';
import { initProject } from './init.ts';
import { loadSuites } from './suites.ts';

test("names the user's OpenClaw in a configuration that loads, with its scenario and schemas", async () => {
  const [project, state] = [tempDir(), join(tempDir(), 'state: #1')];
  mkdirSync(state);
  writeFileSync(join(state, 'openclaw.json'), '{}');
  const { files, found } = await initProject(project, { env: { OPENCLAW_STATE_DIR: state } });
  const { config, directory } = await loadConfig(undefined, project);
  expect([found, config.target.state]).toEqual([join(state, 'openclaw.json'), state]);
  expect((await loadSuites(config.suites, directory)).at(-1).scenarios).toMatchObject([{ id: 'my-release-notes' }]);
  for (const file of files) {
    expect(existsSync(resolve(dirname(file), decodeURI(/\$schema=(.*)/.exec(readFileSync(file, 'utf8'))[1])))).toBe(
      true,
    );
  }
});

test('with no OpenClaw it names none', async () => {
  const project = tempDir();
  await initProject(project, { env: { HOME: tempDir() } });
  expect((await loadConfig(undefined, project)).config.target.state).toBeUndefined();
});

test('writes nothing where a configuration is', async () => {
  const project = tempDir();
  writeFileSync(join(project, 'clawproof.yml'), '# mine');
  await expect(initProject(project, { env: { HOME: project } })).rejects.toThrow('clawproof.yml already exists');
  expect(existsSync(join(project, 'scenarios'))).toBe(false);
});

test('names the coding agent that is asked for, or that the folder is set up for', async () => {
  const env = { HOME: tempDir() };
  const typeOf = async (marker, type) => {
    const project = tempDir();
    mkdirSync(join(project, marker));
    await initProject(project, { env, type });
    return (await loadConfig(undefined, project)).config.target.type;
  };
  expect([await typeOf('.claude'), await typeOf('.codex'), await typeOf('src')]).toEqual([
    'claude-code',
    'codex',
    'openclaw',
  ]);
  expect([await typeOf('.claude', 'codex'), await typeOf('.claude', 'openclaw')]).toEqual(['codex', 'openclaw']);
  await expect(initProject(tempDir(), { env, type: 'codex', openclaw: '.' })).rejects.toThrow('--openclaw is not for');
});
