import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../core/errors.ts';
import { oneLine, withoutSuffix } from '../../core/text.ts';
import { Confinement, findProgram, type Machine } from './confinement.ts';
import { NOT_STARTED } from './notice.ts';
import { removeFolder } from './run.ts';
import { quote } from './wrapper.ts';

const PROBE_MS = 60_000;
const run = promisify(execFile);

/** Runs inside, on the gateway's Node. It prints each way in which the sandbox falls short, and then `done`. */
const INSIDE = `
  const [port, decoy, variable, gateway] = process.argv.slice(1);
  const works = (attempt) => { try { return attempt() !== false; } catch { return false; } };
  const failureOf = (...to) => new Promise((end) => net.connect(...to).on('error', (error) => end(error.code)).on('connect', end));
  for (const name of ['old', 'new', 'forbidden']) fs.writeFileSync(name, 'changed');
  Promise.all([failureOf(Number(port), '127.0.0.1'), failureOf('no-such-socket')]).then(([tcp, unix]) => {
    const shortfalls = {
      'a port of the machine answers': tcp === undefined,
      'it has a network': Object.values(os.networkInterfaces()).flat().some(({ internal }) => !internal),
      'Unix sockets can be opened': unix !== 'EPERM',
      'the state directory can be read': [decoy, '/proc/' + gateway + '/root' + decoy].some(fs.existsSync),
      "the gateway's variables can be read": fs.readdirSync('/proc').some((pid) =>
        works(() => fs.readFileSync('/proc/' + pid + '/environ', 'utf8').includes(variable + '='))),
      'the system can be written': ['/', '/usr', '/etc', os.homedir(), '/proc/sys/kernel/core_pattern'].some((path) =>
        works(() => fs.accessSync(path, fs.constants.W_OK))),
      'it has capabilities': !/^CapEff:\\s+0+$/m.test(fs.readFileSync('/proc/self/status', 'utf8')),
    };
    console.log([...Object.keys(shortfalls).filter((name) => shortfalls[name]), 'done'].join('; '));
    process.exit();
  });`;

/** Sets out a listener, a file and a variable, and throws unless a confined command is kept from all of them. */
async function probe(confinement: Confinement, machine: Machine): Promise<void> {
  await using stack = new AsyncDisposableStack();
  const folder = mkdtempSync(join(machine.store, 'probe-'));
  stack.defer(() => removeFolder(folder));
  stack.defer(() => confinement.forget(folder));
  const [workspace, decoy] = [join(folder, 'workspace'), join(folder, 'decoy')];
  mkdirSync(workspace);
  for (const file of [decoy, join(workspace, 'old')]) writeFileSync(file, 'old');
  const listener = stack.use(createServer((socket) => socket.destroy()));
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const variable = `DECOY_${randomUUID().replaceAll('-', '')}`;
  const facts = [(listener.address() as AddressInfo).port, decoy, variable, process.pid].map(String);

  const line = confinement.wrap({
    text: [process.execPath, '-e', INSIDE, ...facts].map(quote).join(' '),
    conversation: folder,
    workspace,
    granted: [],
    rules: {
      mayChange: (path) => path === join(workspace, 'new'),
      mayChangeHistory: () => false,
      mayLinkTo: () => false,
      apply: (_, change) => change(),
    },
    ended: () => {},
  });
  const options = { cwd: workspace, env: { PATH: machine.env.PATH, [variable]: 'decoy' }, timeout: PROBE_MS };
  // The refused changes make it fail even where all is well.
  const { stdout, stderr } = await run('/bin/sh', ['-c', line], options).catch(
    (failure: { stdout: string; stderr: string }) => failure,
  );
  const [report = ''] = stdout.split('\n');
  if (!report.endsWith('done')) throw new Error(stderr || 'the probe gave no answer');
  if (report !== 'done') throw new Error(`inside it, ${withoutSuffix(report, '; done')}`);
  if (readFileSync(join(workspace, 'old'), 'utf8') !== 'old' || existsSync(join(workspace, 'forbidden')))
    throw new Error('a change that is not allowed reached the workspace');
  if (!existsSync(join(workspace, 'new'))) throw new Error('a new file did not reach the workspace');
}

export type Proof = { confinement: Confinement; problem?: undefined } | { confinement?: undefined; problem: string };

/** A confinement that has been shown to hold on this machine, or the reason why there is none. Never rejects. */
export async function prove(place: Omit<Machine, 'bwrap' | 'freshProc'> & { bwrap?: string }): Promise<Proof> {
  try {
    if (process.platform !== 'linux') throw new Error('it needs Linux');
    const bwrap = place.bwrap ?? findProgram('bwrap', place.env);
    if (!bwrap) throw new Error("bubblewrap (`bwrap`) is not on the gateway's PATH");
    mkdirSync(place.store, { recursive: true, mode: 0o700 });
    const withFreshProc = [
      '--unshare-all',
      '--unshare-user',
      '--ro-bind',
      '/',
      '/',
      '--proc',
      '/proc',
      '/bin/sh',
      '-c',
      ':',
    ];
    const machine: Machine = {
      ...place,
      store: realpathSync(place.store),
      stateDir: realpathSync(place.stateDir),
      home: realpathSync(place.home),
      bwrap,
      freshProc: await run(bwrap, withFreshProc, { timeout: PROBE_MS }).then(
        () => true,
        () => false,
      ),
    };
    const confinement = new Confinement(machine);
    await probe(confinement, machine);
    return { confinement };
  } catch (error) {
    return { problem: `${NOT_STARTED}: ${oneLine(messageOf(error), 300)}` };
  }
}
