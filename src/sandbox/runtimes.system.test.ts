import { spawn } from 'node:child_process';
import { randomBytes, randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { testContainer } from '../../test/support/container.ts';
import { listenOnLoopback } from '../../test/support/loopback.ts';
import { processesNaming } from '../../test/support/processes.ts';
import { tempDir } from '../../test/support/runs.ts';
import { selectRuntime } from './select.ts';

const signal = new AbortController().signal;
const PATIENT = { timeout: 30_000 };
/** A duration for `sleep` by which its process can be found. */
const uniqueSleep = () => `sleep 600.${randomInt(1e9)}`;

describe.each(['sandbox', 'container', 'local'])('the %s runtime', (kind) => {
  let runtime;
  let container;
  beforeAll(async () => {
    container = kind === 'container' ? await testContainer() : undefined;
    runtime = await selectRuntime(kind, { engine: container?.engine, image: container?.image });
  }, 900_000);

  const start = (command, spec = {}) =>
    runtime.start({ command, env: {}, cwd: '/', mounts: [], services: [], ...spec }, signal);
  async function shell(script, spec) {
    await using sandbox = await start(['sh', '-c', script], spec);
    const [stdout, stderr, exit] = await Promise.all([text(sandbox.stdout), text(sandbox.stderr), sandbox.exited]);
    return { stdout, stderr, ...exit };
  }

  test('carries megabytes of binary data in and out, and reports the exit status', async () => {
    const data = randomBytes(3_000_000);
    await using sandbox = await start(['sh', '-c', 'cat; echo done >&2; exit 7']);
    sandbox.stdin.end(data);
    expect((await buffer(sandbox.stdout)).equals(data)).toBe(true);
    expect(await sandbox.exited).toEqual({ code: 7, signal: null });
    expect(await text(sandbox.stderr)).toBe('done\n');
  });

  test('gives the command its own environment, directory and mounts, under awkward names', async () => {
    vi.stubEnv('HOST_ONLY', 'host');
    const mount = { host: join(tempDir(), 'à "b", c:d'), path: '/work space', writable: true };
    mkdirSync(mount.host);
    const spec = { env: { GIVEN: 'a b\nc' }, cwd: runtime.pathOf(mount), mounts: [mount] };
    expect(await shell('printf %s "$GIVEN|$HOST_ONLY" > out', spec)).toMatchObject({ code: 0 });
    expect(readFileSync(join(mount.host, 'out'), 'utf8')).toBe('a b\nc|');
  });

  test('offers a service to everyone, and another to the main process alone', async () => {
    const accepted = [];
    const service = async (access, preferred) => ({
      port: await runtime.portFor(preferred),
      access,
      accept: (connection) => accepted.push(access) && connection.end(access),
    });
    const services = [await service('anyone', 8000), await service('main', 8001)];
    const ask = `for (const port of ${JSON.stringify(services.map(({ port }) => port))})
      console.log(await require('stream/consumers').text(net.connect(port, '127.0.0.1')).catch(() => '') || 'refused');`;
    const client = `(async () => { ${ask} })()`;
    const main = `${client}.then(() => child_process.spawn('node', ['-e', process.argv[1]], { stdio: 'inherit' }))`;
    await using sandbox = await start(['node', '-e', main, client], { services });
    expect(await text(sandbox.stdout)).toBe('anyone\nmain\nanyone\nrefused\n');
    expect(accepted).toEqual(['anyone', 'main', 'anyone']);
  });

  test('offers a service to the children that run a named program, and to no other', async () => {
    const port = await runtime.portFor(8002);
    const services = [{ port, access: { program: '/bin/bash' }, accept: (connection) => connection.end('admitted') }];
    const other = `require('stream/consumers').text(net.connect(${port}, '127.0.0.1')).catch(() => '').then(console.log)`;
    const named = `exec 3</dev/tcp/127.0.0.1/${port}; read -r line <&3; echo $line`;
    const { stdout } = await shell(`bash -c '${named}'; node -e "${other}"; echo end`, { services });
    expect(stdout).toBe('admitted\n\nend\n');
  });

  test('exposes the ports of two commands at once, until they are disposed of', async () => {
    const serve = async (name) => {
      const port = await runtime.portFor(9000);
      const server = `net.createServer((s) => s.end('${name}')).listen(${port}, '127.0.0.1', () => console.log())`;
      const sandbox = await start(['node', '-e', server]);
      await once(sandbox.stdout, 'data');
      return { sandbox, port: await sandbox.expose(port) };
    };
    const both = await Promise.all([serve('first'), serve('second')]);
    const answers = () =>
      Promise.all(both.map(({ port }) => text(connect(port, '127.0.0.1')).catch(({ code }) => code)));
    expect(await answers()).toEqual(['first', 'second']);
    await Promise.all(both.map(({ sandbox }) => sandbox[Symbol.asyncDispose]()));
    expect(await answers()).toEqual(['ECONNREFUSED', 'ECONNREFUSED']);
    await expect(both[0].sandbox.processes()).rejects.toMatchObject({ code: 'sandbox' });
  });

  test('lists and kills detached processes, while an output that nobody reads is full', async () => {
    const [first, second] = [uniqueSleep(), uniqueSleep()];
    const sandbox = await start(['sh', '-c', `(setsid ${first} &); (setsid ${second} &); exec cat /dev/zero`]);
    const commands = async () => (await sandbox.processes()).map(({ command }) => command).sort();
    await expect.poll(commands, PATIENT).toEqual(['cat /dev/zero', first, second].sort());
    const processes = await sandbox.processes();
    expect(processes.filter(({ main }) => main)).toMatchObject([{ command: 'cat /dev/zero' }]);
    expect(processes.every(({ rssBytes }) => rssBytes > 0)).toBe(true);
    expect(sandbox.stdout.readableLength).toBeLessThan(1_000_000);

    await sandbox.kill(processes.filter(({ command }) => command === first).map(({ pid }) => pid));
    expect(await commands()).toEqual(['cat /dev/zero', second]);
    expect(processesNaming(second)).toHaveLength(1);
    await sandbox[Symbol.asyncDispose]();
    expect(processesNaming(second)).toEqual([]);
    expect(await sandbox.exited).toEqual({ code: null, signal: 'SIGKILL' });
  });

  test('leaves nothing behind when the process that started it is killed', async () => {
    const sleep = uniqueSleep();
    const script = `import { selectRuntime } from ${JSON.stringify(join(import.meta.dirname, 'select.ts'))};
      const command = ['sh', '-c', 'setsid $SLEEP & $SLEEP'];
      const spec = { command, env: { SLEEP: process.env.SLEEP }, cwd: '/', mounts: [], services: [] };
      await (await selectRuntime('${kind}')).start(spec, new AbortController().signal);`;
    const before = await container?.containers();
    const env = { ...process.env, ...container?.env, SLEEP: sleep };
    const host = spawn(process.execPath, ['--input-type=module', '-e', script], { env, stdio: 'inherit' });
    await expect.poll(() => processesNaming(sleep), PATIENT).toHaveLength(2);
    const started = (await container?.containers())?.filter((name) => !before.includes(name));
    host.kill('SIGKILL');
    await expect.poll(() => processesNaming(sleep), PATIENT).toEqual([]);
    if (!container) return;
    expect(started).toHaveLength(1);
    await expect.poll(container.containers, PATIENT).not.toContain(started[0]);
  });

  test('names the cause when it cannot start, and starts nothing once aborted', async () => {
    await expect(start(['true'], { cwd: '/no/such/place' })).rejects.toThrow('/no/such/place');
    const spec = { command: ['true'], env: {}, cwd: '/', mounts: [], services: [] };
    await expect(runtime.start(spec, AbortSignal.abort(new Error('stop')))).rejects.toThrow('stop');
  });

  if (kind === 'local') return;

  test('can write only to writable mounts and a private /tmp', async () => {
    const [open, closed] = [tempDir(), tempDir()];
    writeFileSync(join(closed, 'ca'), 'authority\n');
    const mounts = [
      { host: open, path: '/open', writable: true },
      { host: closed, path: '/closed' },
      { host: join(closed, 'ca'), path: '/etc/ssl/certs/ca-certificates.crt' },
      { host: join(closed, 'ca'), path: '/etc/hosts' },
    ];
    const script = `cat /etc/ssl/certs/ca-certificates.crt /etc/hosts; id -un
      for place in / $(sed 's/^[^ ]* //; s/ .*//' /proc/mounts) /dev/shm; do touch $place/new && echo $place; done | sort -u`;
    expect((await shell(script, { mounts })).stdout).toBe('authority\nauthority\nagent\n/open\n/tmp\n');
  });

  test("reaches neither the host's files nor its ports", async () => {
    const accept = vi.fn();
    const { url } = await listenOnLoopback(accept);
    const script = `for path in '${tempDir()}' '${homedir()}' /etc/shadow; do ls -d "$path"; done; curl -sm 20 ${url}`;
    expect(await shell(script)).toMatchObject({ stdout: '', code: 7 });
    expect(accept).not.toHaveBeenCalled();
  });

  test("keeps the supervisor's pipes and memory, and the main process's debugger, from the command", async () => {
    const main = `for (const file of ['fd/1', 'mem']) try { fs.openSync('/proc/' + process.ppid + '/' + file, 'w') } catch { console.log(file) }
      child_process.execSync('kill -USR1 ' + process.pid + ' ' + process.ppid + '; sleep 0.5');
      setTimeout(() => net.connect(9229, '127.0.0.1').on('error', () => console.log('debugger')).on('connect', process.exit), 200);`;
    await using sandbox = await start(['node', '-e', main]);
    expect(await text(sandbox.stdout)).toBe('fd/1\nmem\ndebugger\n');
  });
});
