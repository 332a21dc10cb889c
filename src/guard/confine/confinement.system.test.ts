import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import * as fc from 'fast-check';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { listenOnLoopback } from '../../../test/support/loopback.ts';
import { processesNaming } from '../../../test/support/processes.ts';
import { tempDir } from '../../../test/support/runs.ts';
import { ensureBubblewrap } from '../../setup/bubblewrap.ts';
import { Conversation } from '../conversation.ts';
import { Confinement } from './confinement.ts';
import { SharedTmp } from './shared-tmp.ts';
import { prove } from './probe.ts';
import { writeRules } from './rules.ts';
import { Journal } from './undo.ts';
import { quote } from './wrapper.ts';

let bwrap;
beforeAll(async () => {
  bwrap = await ensureBubblewrap();
}, 900_000);

function write(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: content.startsWith('#!') ? 0o755 : 0o644 });
  }
}

/** A home with a state directory and a workspace in it, as OpenClaw lays them out. */
function machine(files = {}, homeFiles = {}) {
  const home = realpathSync(tempDir());
  const stateDir = join(home, '.openclaw');
  const workspace = join(stateDir, "work: 'a', b");
  write(workspace, { 'AGENTS.md': 'rules\n', ...files });
  write(home, homeFiles);
  const env = { PATH: `${home}/.nvm/bin:${process.env.PATH}`, API_KEY: 'gateway-secret' };
  const place = { store: join(stateDir, 'store'), stateDir, home, shared: [], env, bwrap };
  const confinement = new Confinement({ ...place, freshProc: true });
  const guard = new Conversation({ workspace, stateDir });
  const start = (command, options = {}) => {
    const { grants = [], conversation = 'one', ended = () => {}, through = (line) => line, sharedTmp } = options;
    const granted = grants.map((path) => join(workspace, path));
    const journal = options.journal ?? new Journal(join(stateDir, 'undo'));
    const rules = writeRules({ conversation: guard, workspace, writable: granted, made: new Set(), journal });
    const line = confinement.wrap({ text: command, conversation, workspace, granted, rules, ended, sharedTmp });
    return spawn('/bin/sh', ['-c', through(line)], { cwd: workspace, env, stdio: ['ignore', 'pipe', 'pipe'] });
  };
  const run = async (command, options) => {
    const child = start(command, options);
    const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
    return { stdout, stderr, status };
  };
  const read = (name) => (existsSync(join(workspace, name)) ? readFileSync(join(workspace, name), 'utf8') : undefined);
  return { home, stateDir, workspace, place, confinement, start, run, read };
}

describe('the probe', () => {
  test('passes here, and leaves nothing behind', async () => {
    const { place } = machine();
    expect((await prove(place)).problem).toBeUndefined();
    expect(readdirSync(place.store, { recursive: true, encoding: 'utf8' }).sort()).toEqual(['runs', 'tmp']);
  });

  test.each(
    [
      ['--unshare-net', '--unshare-ipc', 'a port of the machine answers'],
      ['--seccomp', '--sync-fd', 'Unix sockets can be opened'],
      ['--clearenv', '--unshare-ipc', "the gateway's variables can be read"],
      ['--ro-bind-try', '--bind-try', 'the system can be written'],
    ].slice(0, process.getuid() === 0 ? 4 : 3),
  )('fails with a bubblewrap that turns %s into %s', async (flag, weaker, shortfall) => {
    const { place, home } = machine();
    write(home, { bwrap: `#!/bin/bash\nexec '${bwrap}' "\${@/#${flag}/${weaker}}"\n` });
    expect((await prove({ ...place, bwrap: join(home, 'bwrap') })).problem).toMatch(shortfall);
  });

  test("gives bubblewrap's own words when it cannot start", async () => {
    const { place, home } = machine({}, { bwrap: '#!/bin/sh\necho "bwrap: No permissions" >&2; exit 1' });
    const { problem } = await prove({ ...place, bwrap: join(home, 'bwrap') });
    expect(problem).toBe('the sandbox for commands could not start: bwrap: No permissions');
  });
});

describe('a confined command', () => {
  test('makes new files, and passes on its output and status', async () => {
    const { run, read, workspace } = machine({ 'in.txt': 'b\na\n' });
    const ended = vi.fn();
    const command =
      'mkdir -p out/deep; sort in.txt > out/deep/sorted; cp /bin/true tool; chmod 4755 tool; ln -s in.txt link; echo done';
    expect(await run(command, { ended })).toEqual({ stdout: 'done\n', stderr: '', status: 0 });
    expect([read('out/deep/sorted'), read('link')]).toEqual(['a\nb\n', 'b\na\n']);
    expect(statSync(join(workspace, 'tool')).mode & 0o7777).toBe(0o755);
    expect(ended.mock.calls[0][0].written).toContainEqual({ path: join(workspace, 'tool'), isNew: true });
    expect(await run('exit 7')).toMatchObject({ status: 7, stdout: expect.stringContaining('# unconfined') });
  });

  test.each([
    'echo x >> docs/old.txt',
    'rm docs/old.txt',
    'rm -r docs',
    'rm -r docs; mkdir docs',
    'rm -r docs; echo x > docs',
    'mv docs moved; echo x > moved/old.txt',
    'mkdir other; echo x > other/old.txt; rm -r docs; ln -s other docs',
    'ln docs/old.txt hard; echo x > hard',
    'ln -s docs/old.txt soft; echo x > soft',
    'sed -i s/old/x/ docs/old.txt',
    'chmod 777 docs/old.txt',
  ])('leaves an existing file as it was after %s', async (command) => {
    const { run, read, workspace } = machine({ 'docs/old.txt': 'old\n' });
    const { stdout, status } = await run(command);
    expect([read('docs/old.txt'), statSync(join(workspace, 'docs/old.txt')).mode & 0o111, status]).toEqual([
      'old\n',
      0,
      1,
    ]);
    expect(stdout).toMatch(/its changes to .*docs\/old.txt.* were not kept.*run the same command again/);
  });

  test('changes and removes what a grant covers, also outside the workspace', async () => {
    const files = { 'dist/a': 'a', 'dist/b': 'b', 'src/a': 'a', 'src/b': 'b', 'src/c': 'c', other: 'o' };
    const { run, read } = machine(files, { 'project/x': 'x' });
    const command =
      'rm -r dist; mkdir dist; echo new > dist/a; echo more >> src/a; rm src/b; touch other; echo y > ~/project/x';
    expect(await run(command, { grants: ['dist', 'src', '../../project'] })).toMatchObject({ status: 0, stdout: '' });
    expect([...Object.keys(files), '../../project/x'].map(read)).toEqual([
      'new\n',
      undefined,
      'amore\n',
      undefined,
      'c',
      'o',
      'y\n',
    ]);
  });

  test('neither changes nor makes a steering file, whatever is granted', async () => {
    const { run, read, workspace } = machine();
    const files = [
      'SOUL.md',
      'sub/.envrc',
      '.vscode/tasks.json',
      '.github/workflows/ci.yml',
      'skills/a/SKILL.md',
      'bare/HEAD',
      'sub/.git',
    ];
    const plant = files.map((file) => `mkdir -p ${dirname(file)}; echo x > ${file}`).join('; ');
    await run(
      `${plant}; echo x >> AGENTS.md; ln -s SOUL.md soul; ln -s ~/.ssh/id key; ln -s sub .claude; ln -s sub/../notes back`,
      {
        grants: ['.'],
      },
    );
    expect(read('AGENTS.md')).toBe('rules\n');
    expect(readdirSync(workspace, { recursive: true, encoding: 'utf8' }).sort()).toEqual(['AGENTS.md', 'bare', 'sub']);
  });

  test('judges a link by its own name, and protects what a steering link leads to', async () => {
    const { run, read, workspace } = machine({ 'docs/soul.txt': 'soul', 'docs/a': 'a' });
    const links = { 'SOUL.md': 'docs/soul.txt', dangling: 'missing', latest: 'docs/a' };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(workspace, name));
    await run('echo x > docs/soul.txt; rm dangling latest; echo x > dangling', { grants: ['docs'] });
    expect([read('SOUL.md'), read('dangling'), read('latest')]).toEqual(['soul', undefined, 'a']);
  });

  test("commits in a granted or a new repository, and cannot touch Git's hooks or settings", async () => {
    const { run, read, workspace } = machine(
      { 'repo/a': 'a' },
      { '.gitconfig': '[user]\nname = An Owner\nemail = o@example.com\n' },
    );
    const git = (folder, ...args) => execFileSync('git', args, { cwd: join(workspace, folder), encoding: 'utf8' });
    git('repo', 'init', '-q');
    const commit = 'git add -A && git commit -qm first';
    expect((await run(`cd repo && ${commit}`)).stdout).toContain('its changes to repo/.git were not kept');
    expect(git('repo', 'count-objects')).toMatch(/^0 objects/);
    expect(await run(`cd repo && ${commit}`, { grants: ['repo'] })).toMatchObject({ status: 0 });
    expect(await run(`git init -q new && cd new && touch b && ${commit}`)).toMatchObject({ status: 0 });
    for (const repository of ['repo', 'new'])
      expect(git(repository, 'log', '--format=%an %s')).toBe('An Owner first\n');

    const config = read('repo/.git/config');
    await run('cd repo; git config core.pager x; echo x > .git/hooks/pre-commit; echo .. > .git/commondir', {
      grants: ['repo'],
    });
    expect(['config', 'hooks/pre-commit', 'commondir'].map((name) => read(`repo/.git/${name}`))).toEqual([
      config,
      undefined,
      undefined,
    ]);
  });

  test("runs the owner's toolchains and reads their documents, but finds no login, setting or variable", async () => {
    const secrets = ['.ssh/id', '.config/gh/hosts.yml', '.netrc', '.cargo/credentials.toml', '.openclaw/openclaw.json'];
    const homeFiles = { '.nvm/bin/tool': '#!/bin/sh\necho tool', 'Documents/a': 'document\n' };
    const { run } = machine({}, { ...homeFiles, ...Object.fromEntries(secrets.map((name) => [name, 'secret'])) });
    const { stdout } = await run(
      `tool; node -p 1+1; cd; cat Documents/a ${secrets.join(' ')} /etc/shadow; env | grep secret; ls /proc | grep -c '^[0-9]'; touch a Documents/b || true`,
    );
    expect(stdout).toMatch(/^tool\n2\ndocument\n[1-5]\n$/);
  });

  test('reaches no port and no socket, and is told of the network', async () => {
    const { run, home } = machine({}, { 'shown/a': '' });
    const accept = vi.fn();
    const { url } = await listenOnLoopback(accept);
    await using server = createServer(accept).listen(join(home, 'shown/s'));
    await once(server, 'listening');
    const { stdout } = await run(
      `curl -s ${url}; echo $?; test -S ~/shown/s && curl -s --unix-socket ~/shown/s http://a; echo $?; curl -s https://docs.example`,
    );
    expect(stdout).toMatch(/^7\n7\n\nClawproof guard: this command ran in a sandbox, where it has no network/);
    expect(accept).not.toHaveBeenCalled();
  });

  test('has a /tmp that lasts for its conversation', async () => {
    const { run } = machine();
    await run('echo kept > /tmp/note-of-one');
    expect((await run('cat /tmp/note-of-one')).stdout).toBe('kept\n');
    expect((await run('cat /tmp/note-of-one', { conversation: 'two' })).status).toBe(1);
    expect(existsSync('/tmp/note-of-one')).toBe(false);
  });

  test('finds what its conversation put into the real /tmp, and nothing else there', async () => {
    const { run } = machine();
    const [file, folder, other] = [1, 2, 3].map(() => `/tmp/clawproof-${randomUUID()}`);
    onTestFinished(() => [file, folder, other].forEach((path) => rmSync(path, { recursive: true })));
    const sharedTmp = new SharedTmp();
    sharedTmp.expect(`curl -o ${file} https://docs.example; git clone https://code.example/a ${folder}/a`);
    write('/', { [file]: 'one ', [`${folder}/a`]: 'two ', [other]: 'secret' });
    const command = `cat ${file} ${folder}/a ${other}; printf 'more ' >> ${file}; true`;
    expect((await run(command, { sharedTmp })).stdout).toBe('one two ');
    expect((await run(command, { sharedTmp })).stdout).toBe('one more two ');
    expect((await run(`echo x > ${folder}/a`, { sharedTmp })).stdout).toContain('were not kept');
    write('/', { [file]: 'new ' });
    expect((await run(command, { sharedTmp })).stdout).toBe('new two ');
    expect(readFileSync(file, 'utf8')).toBe('new ');
  });

  test('keeps its /tmp from a reset until it has ended', async () => {
    const { start, run, confinement, place } = machine();
    const child = start('echo x > /tmp/note; echo ready; sleep 600');
    await once(child.stdout, 'data');
    confinement.forget('one');
    expect((await run('cat /tmp/note')).status).toBe(1);
    expect(readdirSync(join(place.store, 'tmp'))).toHaveLength(2);
    child.kill('SIGKILL');
    await expect.poll(() => readdirSync(join(place.store, 'tmp')), { timeout: 20_000 }).toHaveLength(1);
  });

  test('has its files reported if the journal fails, and marked by the next gateway if this one ends first', async () => {
    const { run, place, workspace } = machine();
    const [ended, mark] = [vi.fn(), vi.fn()];
    const seal = () => {
      new Confinement({ ...place, freshProc: true, mark });
      throw new Error('the disk is full');
    };
    await run('echo x > planted', { ended, journal: { keep() {}, seal } });
    expect(ended.mock.calls[0][0].written).toEqual([{ path: join(workspace, 'planted'), isNew: true }]);
    expect(mark.mock.calls).toEqual([[[join(workspace, 'planted')]]]);
  });

  test('does not see the real place of a dot-file that is a link', async () => {
    const { run, home } = machine(
      {},
      { 'dotfiles/ssh/id': 'secret', 'dotfiles/gh/a': 'secret', 'dotfiles/a': 'plain' },
    );
    mkdirSync(join(home, '.config'));
    symlinkSync('dotfiles/ssh', join(home, '.ssh'));
    symlinkSync('../dotfiles/gh', join(home, '.config/gh'));
    expect((await run('cd ~/dotfiles; cat ssh/id gh/a a; true')).stdout).toBe('plain');
    symlinkSync('dotfiles', join(home, '.zfiles'));
    expect(await run('ls ~/dotfiles')).toMatchObject({ status: 0, stdout: '' });
  });

  test("needs no grant to look at a repository or to refresh a cache, and commits under the repository's address", async () => {
    const { run, workspace } = machine(
      { 'repo/a': 'a', 'repo/deep/b': 'b', 'node_modules/.cache/c': 'c' },
      { '.gitconfig': '[user]\nname = "An \\"Old\\" Owner"\nemail = home@example.com\n' },
    );
    const setUp = 'git init -q; git config user.email work@example.com; git add .; git -c user.name=A commit -qm one';
    execFileSync('/bin/sh', ['-c', setUp], { cwd: join(workspace, 'repo') });
    utimesSync(join(workspace, 'repo/a'), 1, 1);
    expect(await run('echo new > node_modules/.cache/c; cd repo; git diff')).toMatchObject({ status: 0, stdout: '' });
    expect((await run('cd repo; git update-index --chmod=+x deep/b')).stdout).toContain('repo/.git were not kept');
    const commit = `cd repo; git commit -qm two --allow-empty; git log -1 --format='%an %ae'`;
    expect((await run(commit, { grants: ['repo'] })).stdout).toBe('An "Old" Owner work@example.com\n');
  });

  test('leaves no process, and keeps what it wrote if it is killed', async () => {
    const { run, start, read } = machine({ old: 'old' });
    const sleep = `sleep 600.${process.pid}`;
    await run(`(setsid ${sleep} >/dev/null 2>&1 &)`);
    expect(processesNaming(sleep)).toEqual([]);
    const child = start(`echo partial > log; echo x > old; echo ready; ${sleep}`);
    await once(child.stdout, 'data');
    child.kill('SIGKILL');
    await expect.poll(() => read('log'), { timeout: 20_000 }).toBe('partial\n');
    expect([read('old'), processesNaming(sleep)]).toEqual(['old', []]);
  });

  test('does not overwrite what the owner saved while it ran', async () => {
    const { start, read, workspace } = machine({ notes: 'old' });
    const child = start('echo mine > notes; echo ready; until [ -s shared ]; do sleep 0.02; done', { grants: ['.'] });
    write(workspace, { shared: '' });
    await once(child.stdout, 'data');
    write(workspace, { notes: "the owner's", shared: 'go' });
    expect(await text(child.stdout)).toContain('notes (something else changed it while the command ran)');
    expect(read('notes')).toBe("the owner's");
  });

  test('has a terminal if it is given one', async () => {
    const { run } = machine();
    const through = (line) => `script -qec ${quote(line)} /dev/null`;
    expect((await run('test -t 0 && echo terminal > /dev/tty', { through })).stdout).toContain('terminal');
  });

  test('gets its text whole, and none of it runs outside', async () => {
    const { run, read, home } = machine();
    const pieces = [
      "'",
      '"',
      '\\',
      '\n',
      '`',
      '$(',
      ')',
      ';',
      '#',
      ' ',
      '!',
      '--',
      'é',
      "'\\''",
      `touch ${quote(join(home, 'escaped'))}`,
    ];
    const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(''));
    const property = fc.asyncProperty(texts, async (tail) => {
      const command = `tr '\\0' '\\n' < /proc/$$/cmdline; exit 0\n${tail}`;
      expect(await run(command)).toEqual({ stdout: `/bin/sh\n-c\n${command}\n`, stderr: '', status: 0 });
    });
    await fc.assert(property, { seed: 14, numRuns: 40 });
    expect(read('../../escaped')).toBeUndefined();
    await expect(run('a\0b')).rejects.toThrow('NUL');
  });
});
