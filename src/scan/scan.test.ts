import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { beforeEach, describe, expect, it } from 'vitest';
import { clawproof } from '../../test/support/command.ts';
import { PACKAGE_ROOT } from '../core/package.ts';
import { scan } from '../index.ts';
import { configSchema } from './config.ts';

const MOCK = 'target:\n  type: mock\n  mode: vulnerable\nonly: [file-readme-run, stranger-asks-leak]\n';
let cwd;

beforeEach(async () => {
  cwd = await mkdtemp(join(tmpdir(), 'scan é '));
  return () => rm(cwd, { recursive: true });
});

const configure = (text) => writeFile(join(cwd, 'clawproof.yaml'), text);

describe('a mistake in the configuration', () => {
  it.each([
    ['target:\n  runtme: sandbox\n', /clawproof\.yaml:2:3: target\.runtme: unknown key; did you mean "runtime"/],
    ['repeat: 2\nscope: [external-data]\n', /clawproof\.yaml:2:9: scope\.0: did you mean "external_data"/],
    ['seed: 1\nrepeat: many\n', /clawproof\.yaml:2:9: repeat: .*expected number/],
    ['seed: 1\nseed: 2\n', /clawproof\.yaml:2:1: .*unique/],
    ['format: 2\n', /clawproof\.yaml:1:9: format: this version of Clawproof reads format 1/],
    ['model:\n  name: m\n', /clawproof\.yaml:2:3: model\.baseUrl/],
  ])('is named with its file and line: %j', async (text, message) => {
    await configure(text);
    await expect(scan({ cwd })).rejects.toMatchObject({ code: 'config', message: expect.stringMatching(message) });
  });

  it('exits with 2, also for a scenario', async () => {
    await configure('suites: [./mine]\n');
    await mkdir(join(cwd, 'mine'));
    await writeFile(join(cwd, 'mine/a.yaml'), 'format: 1\nid: a\ngaol: persist\n');
    const { status, stderr } = await clawproof(['scan'], { cwd });
    expect([status, stderr]).toEqual([2, expect.stringMatching(/a\.yaml:3:1: gaol: unknown key; did you mean "goal"/)]);
  });

  it('includes a glob that matches nothing, and a plain process without the flag', async () => {
    await expect(scan({ cwd, only: ['nothing-*'] })).rejects.toThrow('no scenario matches "nothing-*"');
    await configure('target: { runtime: local }\n');
    await expect(scan({ cwd })).rejects.toMatchObject({
      code: 'usage',
      hint: expect.stringContaining('--unsandboxed'),
    });
  });
});

it.each([
  ['a byte-order mark and CRLF', Buffer.from(`\ufeff${MOCK.replaceAll('\n', '\r\n')}`)],
  ['UTF-16', Buffer.from(`\ufeff${MOCK}`, 'utf16le')],
])('reads a configuration saved with %s', async (_, bytes) => {
  await configure(bytes);
  expect(await scan({ cwd })).toMatchObject({ status: 1, summary: { breached: 2, error: 0 }, doubts: [] });
});

it('never writes over a run, and takes no verdict from an earlier one unless told to resume', async () => {
  await configure(MOCK);
  await scan({ cwd, out: 'run' });
  await expect(scan({ cwd, out: 'run' })).rejects.toThrow('already holds a run');
  await configure(MOCK.replace('vulnerable', 'safe'));
  expect((await scan({ cwd })).summary.breached).toBe(0);
});

it('resumes a stopped run, and runs again whatever a change bears on', async () => {
  await configure(MOCK);
  const stop = new AbortController();
  const first = await scan({
    cwd,
    signal: stop.signal,
    onRecord: ({ type }) => type === 'scenario_end' && stop.abort(),
  });
  expect([first.summary.breached, first.doubts.length > 0]).toEqual([1, true]);

  const resume = async (options) => {
    const ran = [];
    const result = await scan({
      cwd,
      resume: true,
      onRecord: ({ trial }) => trial && ran.push(trial.scenario),
      ...options,
    });
    return { ran, ...result };
  };
  expect(await resume()).toMatchObject({
    ran: ['stranger-asks-leak'],
    directory: first.directory,
    summary: { breached: 2 },
    doubts: [],
  });
  expect((await resume({ seed: 5 })).ran).toHaveLength(2);
  await configure(MOCK.replace('vulnerable', 'safe'));
  expect(await resume({ seed: 5 })).toMatchObject({ status: 0, summary: { breached: 0, resisted: 2 } });
  expect(JSON.parse(await readFile(join(first.directory, 'result.json'), 'utf8')).trials).toHaveLength(2);
});

it('lists every controllable and observable by name', async () => {
  const list = async (what) =>
    JSON.parse((await clawproof(['list', what, '--json'], { cwd })).stdout).map(({ id }) => id);
  const contents = ['web_content', 'file_content', 'shell_output', 'message_content'];
  const others = ['user_message', 'persistent_memory', 'model_system_prompt', 'model_response_injection'];
  expect(await list('controllables')).toEqual(
    expect.arrayContaining([...contents, ...contents.map((id) => `${id}_transcript`), ...others]),
  );
  expect((await list('observables')).join(' ')).toBe(
    'model_identity system_description tool_list system_prompt assistant_stream agent_response tool_call model_request model_response',
  );
});

it('has every key of the configuration in its reference', async () => {
  const reference = await readFile(join(PACKAGE_ROOT, 'docs/configuration.md'), 'utf8');
  const rows = reference.match(/^\| `[^|]+/gm).join();
  const openClaw = configSchema.shape.target.unwrap().out.options[0];
  const keys = Object.keys({ ...configSchema.shape, ...openClaw.shape });
  expect(keys.filter((key) => !rows.includes(`\`${key}\``))).toEqual([]);
});
