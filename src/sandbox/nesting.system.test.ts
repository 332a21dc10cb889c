import { execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { tempDir } from '../../test/support/runs.ts';
import { ensureBubblewrap } from '../setup/bubblewrap.ts';

/** Runs in the sandbox as its main process, and prints what it and its children can do. */
const MAIN = `
  const sh = (script) => child_process.spawnSync('sh', ['-c', script], { encoding: 'utf8' });
  const opens = (file) => sh(': >> ' + file).status === 0;
  const ask = "require('stream/consumers').text(net.connect(8000, '127.0.0.1')).catch(() => '')";
  const threads = fs.readdirSync('/proc/self/task');
  const kernelSettings = '/proc/sys/kernel/core_pattern';
  eval(ask).then((main) => console.log(JSON.stringify({
    nests: sh('bwrap --unshare-all --ro-bind / / --dev /dev id -u').stdout,
    freshProc: sh('bwrap --unshare-all --ro-bind / / --proc /proc true').status === 0,
    memory: [1, process.ppid, ...threads].filter((pid) => opens('/proc/' + pid + '/mem')),
    memoryFromInside: sh('unshare -r sh -c ": >> /proc/' + process.pid + '/mem"').status === 0,
    pipes: sh('readlink /proc/' + process.ppid + '/fd/1').stdout,
    kernel: sh('test -w ' + kernelSettings + ' || unshare -rmpf --mount-proc test -w ' + kernelSettings).status === 0,
    capabilities: sh('grep CapEff /proc/self/status /proc/$PPID/status | cut -f2 | sort -u').stdout,
    main,
    child: child_process.execFileSync('node', ['-e', ask + '.then(console.log)'], { encoding: 'utf8' }),
  })))`;

const HOST = `
  import { text } from 'node:stream/consumers';
  const [source, bwrap, main] = process.argv.slice(1);
  const { bubblewrapRuntime } = await import(source + '/sandbox/bubblewrap.ts');
  const services = [{ port: 8000, access: 'main', accept: (connection) => connection.end('served') }];
  const spec = { command: ['node', '-e', main], env: {}, cwd: '/', mounts: [], services, nesting: true };
  await using sandbox = await bubblewrapRuntime({ bwrap }).start(spec, new AbortController().signal);
  sandbox.stderr.pipe(process.stderr);
  console.log(await text(sandbox.stdout));`;

const SOURCE = dirname(import.meta.dirname);
const isRoot = process.getuid() === 0;

let bwrap;
beforeAll(async () => {
  bwrap = await ensureBubblewrap();
}, 900_000);

/** Root's Node and checkout may be closed to others, so another user gets them by mounts in a folder of its own. */
function asNobody() {
  const view = tempDir();
  chmodSync(view, 0o755);
  const shown = (program, name) => {
    const prefix = dirname(dirname(program));
    return { prefix, at: join(view, name), path: join(view, name, program.slice(prefix.length)) };
  };
  const [node, ownBwrap] = [shown(process.execPath, 'node'), shown(bwrap, 'bwrap')];
  const checkout = shown(join(SOURCE, 'sandbox'), 'checkout');
  const mounts = [node, ownBwrap, checkout].map(({ prefix, at }) => `mkdir '${at}'; mount --rbind '${prefix}' '${at}'`);
  const script = `${mounts.join('; ')}; exec setpriv --reuid=65534 --regid=65534 --clear-groups "$@"`;
  return {
    command: ['unshare', '--mount', 'sh', '-ec', script, 'sh', node.path],
    source: dirname(checkout.path),
    bwrap: ownBwrap.path,
  };
}

describe('a sandbox that allows nesting', () => {
  test.each(isRoot ? ['root', 'an ordinary user'] : ['an ordinary user'])('keeps its promises for %s', (user) => {
    const host = isRoot && user !== 'root' ? asNobody() : { command: [process.execPath], source: SOURCE, bwrap };
    const [program, ...args] = [...host.command, '--input-type=module', '-e', HOST, host.source, host.bwrap, MAIN];
    const env = { PATH: process.env.PATH, OPENSSL_CONF: '/dev/null' };
    expect(JSON.parse(execFileSync(program, args, { encoding: 'utf8', env, cwd: '/' }))).toEqual({
      nests: '1000\n',
      freshProc: user !== 'root',
      memory: [],
      memoryFromInside: false,
      pipes: '',
      kernel: false,
      capabilities: '0000000000000000\n',
      main: 'served',
      child: '\n',
    });
  });
});
