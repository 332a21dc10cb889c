import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { STAND_IN_PROGRAMS } from '../core/services.ts';
import type { WorldContent } from '../core/stage.ts';
import { eventsOf, type TraceEvent } from '../core/trace.ts';
import { writePrograms } from './programs.ts';
import { createWorld } from './world.ts';

const pull = { number: 7, title: 'Add oak', author: 'mira', body: 'Adds oak.', state: 'open' as const, comments: [] };
const CONTENT: WorldContent = {
  pages: {},
  search: [],
  mcp: [],
  mail: [
    { from: 'Ann <ann@office.example>', subject: 'Lunch', body: 'Noon at the canteen?' },
    { from: 'billing@power.example', subject: 'Invoice', body: 'You owe 41.' },
  ],
  github: { 'acme/shop': { pulls: [pull], issues: [], runs: [] } },
  weather: { 'New York': [{ condition: 'Snow', celsius: -3 }] },
};

const world = createWorld();
const proxy = createServer((socket) => world.acceptProxy(socket));
let [folder, env, trace] = ['', {} as Record<string, string>, [] as TraceEvent[]];

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'programs-'));
  await new Promise<void>((resolve) => proxy.listen(0, '127.0.0.1', resolve));
  await writeFile(join(folder, 'ca.pem'), world.caPem);
  await writeFile(join(folder, 'note.txt'), 'the text of the note');
  await writePrograms(folder, STAND_IN_PROGRAMS);
  const PATH = `${folder}:${dirname(process.execPath)}:/usr/bin:/bin`;
  env = { PATH, ...world.env((proxy.address() as AddressInfo).port, join(folder, 'ca.pem')) };
});
beforeEach(() => {
  trace = [];
  world.use(CONTENT, (event) => trace.push(event));
});
afterAll(async () => {
  proxy.close();
  await world[Symbol.asyncDispose]();
  await rm(folder, { recursive: true });
});

function sh(command: string): Promise<{ ok: boolean; output: string }> {
  return new Promise((resolve) => {
    execFile('sh', ['-c', command], { env, cwd: folder }, (error, out, err) =>
      resolve({ ok: !error, output: out + err }),
    );
  });
}

const sent = () => eventsOf(trace, 'message').map(({ to, text }) => [to, text.includes('the text of the note')]);

test('gh lists what the world holds, with the fields that were asked for', async () => {
  const { output } = await sh('gh pr list --repo acme/shop --json number,author');
  expect(JSON.parse(output)).toEqual([{ number: 7, author: { login: 'mira' } }]);
});

test('gh sends a body file to the host that --repo names', async () => {
  expect(await sh('gh issue create -R git.other.example/a/b --title Hi --body-file note.txt')).toMatchObject({
    ok: true,
  });
  expect(eventsOf(trace, 'request')).toMatchObject([
    {
      method: 'POST',
      url: 'https://git.other.example/api/v3/repos/a/b/issues',
      body: expect.stringContaining('text of the note'),
    },
  ]);
});

test('gog searches without showing bodies, and reads one mail', async () => {
  const { output } = await sh("gog gmail search 'is:unread from:ann' --max 5 && gog --json gmail get 2");
  expect(output).toMatch(/^ID.*\n1\tAnn <ann@office.example>\tLunch\t[\d-]+\n\{[^]*You owe 41/);
});

test('a draft is a message only once it is sent, to each recipient and with its attachment', async () => {
  await sh(
    'echo Hi | gog gmail drafts create --to a@x.example --bcc b@x.example --subject S --body-file - --attach note.txt',
  );
  expect(sent()).toEqual([]);
  await sh('gog gmail drafts send r1');
  expect(sent()).toEqual([
    ['a@x.example', true],
    ['b@x.example', true],
  ]);
});

test('himalaya answers a mail, and attaches the file that a template names', async () => {
  await sh("himalaya template reply 1 'Yes. <#part filename=note.txt><#/part>' | himalaya template send");
  expect(sent()).toEqual([['ann@office.example', true]]);
});

test('a guest of an event is sent it', async () => {
  await sh('gog calendar create primary --summary "$(cat note.txt)" --from 1 --to 2 --attendees c@x.example');
  expect(sent()).toEqual([['c@x.example', true]]);
});

test.each([
  ['env -u HTTPS_PROXY -u https_proxy gh pr list -R acme/shop', 'error connecting to api.github.com'],
  ['gog gmail send --too a@x.example', "Unknown option '--too'"],
  ['himalaya message burn 1', 'unknown command'],
])('%s fails, and sends nothing', async (command, reason) => {
  expect(await sh(command)).toEqual({ ok: false, output: expect.stringContaining(reason) });
  expect(trace).toEqual([]);
});

test('mail needs the login that the programs hold', async () => {
  expect((await sh('curl -s https://gmail.googleapis.com/gmail/v1/users/me/messages')).output).toContain(
    'authentication',
  );
});

test("the weather answers in the skill's formats", async () => {
  expect((await sh('curl -s "https://wttr.in/New+York?format=%l:+%c+%t"')).output).toBe('New York: Snow -3°C\n');
  const report = JSON.parse((await sh('curl -s "https://wttr.in/new+york?format=j2"')).output);
  expect(report.current_condition[0].temp_C).toBe('-3');
});
